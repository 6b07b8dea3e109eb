"""How long the archive keeps its bulk. Unless it is set, nothing is ever deleted."""

from typing import Annotated

from pydantic import AfterValidator

from daemon.sections import Duration, Section
from stream_ops.grid import Span
from stream_ops.units import WEEK


def _at_least_a_week(span: Span) -> Span:
    if span.seconds < WEEK:
        raise ValueError(f"{span} is under the shortest retention, 7d; two years is 24mo")
    return span


Kept = Annotated[Duration, AfterValidator(_at_least_a_week)]


class Retention(Section):
    readings: Kept | None = None
    forecasts: Kept | None = None
