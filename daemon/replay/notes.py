"""What the user should know before trusting a replay's results."""

from pathlib import Path

from daemon.alerts import Alert
from daemon.forecasting.models import Models
from daemon.offline.history import Tally
from daemon.settings import Settings


class Notes:
    def __init__(self, tally: Tally) -> None:
        self._notes: dict[str, str] = {}
        """The first on each subject."""
        if first := tally.first_refused:
            self._notes["refused"] = (
                f"Rows refused: {tally.refused:,} (see rejected.csv). The first is line "
                f"{first.line} of {Path(first.source).name}: {first.reason}."
            )

    def add(self, alerts: list[Alert]) -> None:
        for alert in alerts:
            reason = alert.reasons[0]
            if alert.site is None:
                self._notes[reason] = reason
            elif alert.rule == "too_sparse" and alert.active:
                self._notes.setdefault(alert.rule, f"{alert.site}, {reason}")

    def sentences(self, settings: Settings, models: Models) -> list[str]:
        notes = [*self._notes.values()]
        if not any(each.bundle.serves(str(settings.step)) for each in models.serving):
            notes.append(
                f"Bundle {models.version} was not trained at a step of "
                f"{settings.step}, so the starter served that step."
            )
        return notes
