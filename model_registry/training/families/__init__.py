"""One module for each family of models. `training/family.py` says what they have in common."""
