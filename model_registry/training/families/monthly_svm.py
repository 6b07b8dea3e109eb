"""The reservoir paper's PSO-tuned SVM, on the twelve monthly factors."""

from functools import partial

from model_registry.training.reservoir.pairing import fit_pairing

fit = partial(fit_pairing, "SVM")
