"""What a training run did and found: a summary to print, and the bundle's model card."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from model_registry.manifest import Manifest, Setting
from model_registry.training.candidates import Plan
from model_registry.training.choice import Choice
from model_registry.training.history import iso
from model_registry.training.periods import FEWEST_ORIGINS, Ends
from model_registry.training.validation import GroupResult, Validation

_PERIODS = ("Fitting", "Tuning", "Choosing", "Validation")
_LIMITS = """\
- It forecasts a sensor's displacement, for sites like those it learnt from. It does not say whether
  a slope will fail, and no measured alert depends on it.
- Its scores are from one period, which may have held no storm or collapse. Expect it to fall short
  in movement faster than any in its data.
- Ratios below 1 are better. They are geometric means over stations, against readings that were
  cleaned but not denoised, and before the daemon calibrates the intervals.
- Only rain forecasts that had been sent at the time were used, never the rain that fell."""


class Account(NamedTuple):
    rival: str
    plan: Plan
    ends: Ends
    choices: list[Choice]
    results: dict[str, GroupResult]
    validation: Validation

    def summary(self) -> str:
        lines = [f"- {choice.group}: {self._outcome(choice)}." for choice in self.choices]
        if any(self._is_new(choice) for choice in self.choices):
            serving, extrapolation, coverage = self.validation
            lines.append(
                f"\nAfter {iso(self.ends.choosing_s)}, over all groups, mean error was "
                f"{serving.mae:.3f} and pinball loss {serving.pinball:.3f} of {self.rival}'s, give "
                f"or take {serving.doubt - 1:.3f}. Mean error was {extrapolation.mae:.3f} of "
                f"simple extrapolation's, and {coverage:.0%} of readings were within p10 to p90."
            )
        return "\n".join(lines)

    def card(self, manifest: Manifest) -> str:
        data, plan = manifest.data, self.plan
        times = pairwise([data.first, *map(iso, self.ends), data.last])
        periods = [(name, *span) for name, span in zip(_PERIODS, times, strict=True)]
        models = [
            (group, model.family, ", ".join(f"{k} {_shown(v)}" for k, v in model.settings.items()))
            for group, model in manifest.models.items()
        ]
        tried = [
            (choice.group, each.family, each.group or "all", ratios.mae, ratios.pinball)
            for choice in self.choices
            for each, ratios in choice.singles
        ]
        sections = [
            "# Model card",
            f"Forecasts of p10, p50 and p90 at a step of {manifest.step}, validated to a horizon "
            f"of {manifest.horizon}. They read each station's recent displacement, rain and "
            "reservoir level, and any rain forecast. All families but the starter's also read the "
            "site's attributes.",
            "## Validation",
            self.summary(),
            "## Models",
            table(("Group", "Family", "Settings"), models),
            "A plus joins the members of a blend, whose quantiles are averaged.",
            "## Data",
            f"{data.windows:,} origins of {data.stations:,} stations. Seed {plan.seed}, "
            f"{plan.loss} loss, a budget of {plan.budget_s:.0f} s on {plan.jobs} core(s), and "
            f"{plan.device} as the device.",
            table(("Period", "From", "To"), periods),
            "## Candidates",
            f"On the period for choosing, against {self.rival}.",
            table(("Group", "Family", "Fitted to", "Mean error", "Pinball loss"), tried),
            "## Limits",
            _LIMITS,
        ]
        return "\n\n".join(sections) + "\n"

    def _is_new(self, choice: Choice) -> bool:
        return bool(choice.members) and not self.results[choice.group].objection

    def _outcome(self, choice: Choice) -> str:
        result, stays = self.results[choice.group], f"{self.rival}'s model stays"
        if result.origins < FEWEST_ORIGINS:
            return f"{stays}, with only {result.origins} origins to validate another on"
        if not choice.singles:
            return f"{stays}, as no other was fitted"
        if not choice.members:
            best, ratios = choice.singles[0]
            return (
                f"{stays}. The best other, {best.family}, had {ratios.mae:.3f} of its mean error "
                f"and {ratios.pinball:.3f} of its pinball loss"
            )
        if result.objection:
            return f"{stays}. {choice.family} was chosen, but then {result.objection}"
        return (
            f"{choice.family} had {result.mae:.3f} of {self.rival}'s mean error, "
            f"{result.pinball:.3f} of its pinball loss and {result.merdp:.3f} of its MERDP, "
            f"on {result.origins:,} origins"
        )


def table(heads: Sequence[str], rows: Iterable[Sequence[Setting]]) -> str:
    lines = [heads, ["---"] * len(heads), *([*map(_shown, row)] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _shown(value: Setting) -> str:
    """Text stays text, also where it is a user's."""
    if isinstance(value, float):
        return f"{value:.3f}" if value >= 0.1 else f"{value:.2g}"
    text = " ".join(str(value).split())
    return "".join(f"\\{mark}" if mark in "\\|*`<>[]&" else mark for mark in text)
