"""The study's results laid out as the paper's Tables 7 to 12 are."""

from collections.abc import Sequence

import polars as pl

from model_registry.evaluation.rainfall.comparisons import UNCLEAR
from model_registry.evaluation.rainfall.scoring import MEASURES, ratio_of
from model_registry.evaluation.report import Table, lowest, marked


def errors_table(
    caption: str, averages: pl.DataFrame, within: str | None, relative: bool = False
) -> Table:
    """A column for each measure and lead. The least of the rows that share `within` is bold."""
    labels = [name for name in ("group", "model", "training") if name in averages.columns]
    cells = pl.concat(
        averages.select(
            *labels,
            pl.max("sites").over(labels),
            heading=label + " " + pl.col("lead"),
            value=ratio_of(measure) if relative else measure,
        )
        for measure, label in MEASURES.items()
    )
    rows = cells.pivot("heading", values="value", maintain_order=True)
    return Table(caption, rows, lowest(rows, within))


def tests_table(caption: str, tests: pl.DataFrame, labels: Sequence[str]) -> Table:
    """Each cell holds the ratio of the errors and its p. A significant difference is bold."""
    texts = [_cell(*row) for row in tests.select("error_ratio", "p", "result").rows()]
    cells = tests.select(
        *labels,
        pl.max("pairs").over(labels),
        heading=pl.col("measure") + " " + pl.col("lead"),
        text=pl.Series(texts, dtype=pl.String),
        is_clear=pl.col("result") != UNCLEAR,
    )
    rows, clear = (
        cells.pivot("heading", index=[*labels, "pairs"], values=values, maintain_order=True)
        for values in ("text", "is_clear")
    )
    return Table(caption, rows, marked(clear.select(pl.selectors.boolean())))


def _cell(ratio: float, p: float, result: str) -> str:
    chance = "<0.001" if p < 0.001 else f"{p:.3f}"
    return f"{ratio:.2f} {'' if result == UNCLEAR else result}\n({chance})"
