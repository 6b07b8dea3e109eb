"""Each group's model, chosen on a period that none was fitted or tuned on."""

from typing import NamedTuple

import numpy as np

from model_registry.training.blend import Blend, Untuned
from model_registry.training.candidates import FEWEST_TO_CHOOSE_APART, Candidate
from model_registry.training.comparison import Comparison, compare
from model_registry.training.family import Examples, Fitted
from stream_ops.compiled import Array

UNTUNED = "untuned starter"
MOST_MEMBERS = 3
LEAST_GAIN = 0.002
"""For one more member of a blend, which every forecast must then run."""


class Choice(NamedTuple):
    group: str
    singles: list[tuple[Candidate, Comparison]]
    """Each against what serves now, best first."""
    members: list[Candidate]
    """None, if nothing did better than what serves now."""

    @property
    def family(self) -> str:
        return "+".join(member.family for member in self.members)

    @property
    def fitted(self) -> Fitted:
        fitted = [member.fitted for member in self.members]
        return Blend(fitted) if len(fitted) > 1 else fitted[0]


def choose(
    group: str, is_own: Array, candidates: list[Candidate], truth: Examples, serving_mm: Array
) -> Choice:
    """The best candidate, joined by others while they help.

    They are ranked by the cautious end of their error, so that a small sure gain beats a larger
    one that came from one good week.
    """
    fitted_to = {None, group}
    if is_own.sum() < FEWEST_TO_CHOOSE_APART:
        is_own, fitted_to = np.ones_like(is_own), {None}
    own = truth.take(is_own)
    entrants = [
        each._replace(forecasts_mm=each.forecasts_mm[is_own])
        for each in candidates
        if each.group in fitted_to
    ]

    def judged(members: list[Candidate]) -> Comparison:
        mean_mm = np.mean([member.forecasts_mm for member in members], axis=0)
        return compare(own, mean_mm, serving_mm[is_own])

    singles = sorted(((each, judged([each])) for each in entrants), key=lambda e: e[1].cautious)
    members = [each for each, _ in singles[:1]]
    if any(each.family == "starter" for each in entrants):
        untuned = Untuned(group, truth.knots)
        entrants.append(Candidate(UNTUNED, None, untuned, untuned.predict(own.windows)))
    while 0 < len(members) < MOST_MEMBERS:
        # One of a family, so that a blend with a TFT has one attention to explain.
        others = [each for each in entrants if each.family not in {m.family for m in members}]
        best = min(
            ([*members, each] for each in others), key=lambda m: judged(m).cautious, default=members
        )
        if judged(best).cautious > judged(members).cautious - LEAST_GAIN:
            break
        members = best
    is_better = members and judged(members).overall < 1
    return Choice(group, singles, members if is_better else [])
