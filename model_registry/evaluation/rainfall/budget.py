"""How the time for fitting is shared out. It sets counts, so the machine's load changes nothing."""

from typing import NamedTuple

from model_registry.evaluation.rainfall import forecasters as names

_SINGLE_SHARE = 0.3
_LEAST_SINGLE_S = 0.5
_SEARCH_FITS = 3
_COST = {names.SVR: 0.5, names.XGBOOST: 1.0, names.LSTM: 1.0, names.TFT: 2.0}
"""How much each family can make of more time."""
_MOST_S_AN_EXAMPLE = 0.005
"""More would only learn a short record by heart."""


class Budget(NamedTuple):
    """CPU-seconds for each fit."""

    unit_s: float
    single_s: float
    single_sites: int
    """How many sites get models of their own."""

    def pooled_s(self, model: str) -> float:
        """The same for a group's model as for the full one, so that only their data differ."""
        return _COST[model] * self.unit_s

    def search_s(self, model: str) -> float:
        return _SEARCH_FITS * self.pooled_s(model)


def share_out(total_s: float, examples: int, sites: int, grouped_fits: dict[str, int]) -> Budget:
    """`sites` could have models of their own. `grouped_fits` counts each family's."""
    units = sum(_COST[model] * (_SEARCH_FITS + 1 + fits) for model, fits in grouped_fits.items())
    for_a_family_s = _SINGLE_SHARE * total_s / len(names.PLAIN_FAMILIES)
    sites = min(sites, int(for_a_family_s / _LEAST_SINGLE_S) + 1)
    single_s = min(for_a_family_s / max(sites, 1), total_s / units / 2)
    unit_s = (total_s - single_s * sites * len(names.PLAIN_FAMILIES)) / units
    most_s = _MOST_S_AN_EXAMPLE * examples
    return Budget(min(unit_s, most_s), min(single_s, most_s), sites)
