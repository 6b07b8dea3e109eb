"""What monthly training found at each site: a line to print, and the bundle's model card."""

from typing import NamedTuple

from model_registry.manifest import Manifest, Setting
from model_registry.training.card import table
from model_registry.training.history import iso
from model_registry.training.reservoir.choice import CLEAR_LEAD, Trial
from model_registry.training.reservoir.gates import Standing
from model_registry.training.reservoir.pairing import PAIRINGS, Pairing

_METHOD = f"""\
Each of a site's last one or two years was forecast by models fitted to the years before it. The
increment model serves unless a pairing beat it by {CLEAR_LEAD:g} standard errors. The winner was
then fitted again to every month."""
_LIMITS = """\
- It forecasts a sensor's displacement at the sites named here. It does not say whether a slope will
  fail, and no measured alert depends on it.
- The scores rest on one or two wet seasons, and the same ones chose the model. Ratios below 1 are
  better.
- It does not know next month's rain. A step that a storm sets off is forecast late.
- The increment model learnt first from simulated slopes. They shape its intervals and its months
  after the first.
- A planned schedule acts through a seepage response fitted to past seasons, and was not validated.
  Beyond the levels and rates in the record, it is an extrapolation."""


class SiteAccount(NamedTuple):
    site: str
    trial: Trial
    standing: Standing

    def __str__(self) -> str:
        winner, scores = self.trial.winner, self.standing.starter
        error = self.trial.relative_error(winner)
        found = (
            f"Forecasting from {self.first} on, its RMSE was {error:.2f} "
            f"of no movement's, its mean error {scores.serving.mae:.2f} and its pinball loss "
            f"{scores.serving.pinball:.2f} of the starter's, and {scores.coverage:.0%} of readings "
            "were within p10 to p90."
        )
        if untried := 1 + len(PAIRINGS) - len(self.trial.forecasts_mm):
            found += f" The budget left no time for {untried} of the {len(PAIRINGS)} pairings."
        verdict = f", not published: {lack}" if (lack := self.standing.objection) else ""
        return f"{self.site}: {_name(winner)}{verdict}. {found}"

    @property
    def row(self) -> tuple[Setting, ...]:
        scores, outcome = self.standing.starter, self.standing.objection or "published"
        ratios = scores.serving.mae, scores.serving.pinball
        return self.site, self.first, *ratios, scores.coverage, outcome

    @property
    def first(self) -> str:
        return iso(self.trial.truth.windows.rows["time"].min())[:10]


def card_of(manifest: Manifest, accounts: list[SiteAccount]) -> str:
    data = manifest.data
    models = [
        (site, model.family, *(model.settings.get(key, "") for key in ("selection", "factors")))
        for site, model in manifest.site_models.items()
    ]
    tried = [
        (site, _name(candidate), trial.relative_error(candidate))
        for site, trial, _ in accounts
        for candidate in sorted(trial.forecasts_mm, key=trial.relative_error)
    ]
    scores = ("Mean error to the starter's", "Pinball loss to the starter's", "Within p10 to p90")
    sections = [
        "# Model card",
        f"Monthly forecasts of p10, p50 and p90, validated to a horizon of {manifest.horizon}. "
        "They read five years of a station's displacement, rain and reservoir level, and a planned "
        "schedule if there is one.",
        "## Models",
        table(("Site", "Family", "Selection", "Factors"), models),
        "## Validation",
        _METHOD,
        table(("Site", "From", *scores, "Outcome"), [each.row for each in accounts]),
        "## Candidates",
        table(("Site", "Model", "RMSE to no movement's"), tried),
        "## Data",
        f"{data.windows:,} origins of {data.stations:,} stations, from {data.first} to "
        f"{data.last}. Seed {manifest.seed}.",
        "## Limits",
        _LIMITS,
    ]
    return "\n\n".join(sections) + "\n"


def _name(candidate: Pairing | None) -> str:
    return str(candidate) if candidate else "the increment model"
