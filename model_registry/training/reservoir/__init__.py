"""Fitting, choosing and publishing the monthly models of reservoir slopes."""
