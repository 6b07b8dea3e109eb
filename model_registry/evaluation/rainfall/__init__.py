"""The rainfall paper's study (its sections 4 and 5), on any network."""
