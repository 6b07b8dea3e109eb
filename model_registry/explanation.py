"""What a Temporal Fusion Transformer attended to, read from the graph that serves it."""

from typing import NamedTuple

import numpy as np

from model_registry.devices import CPU, Session, open_session
from model_registry.inputs import inputs_of
from stream_ops.attributes import ATTRIBUTES
from stream_ops.compiled import Array
from stream_ops.sequences import CONTEXT, FUTURE, PAST, SPANS
from stream_ops.windows import Windows

VARIABLES = {"static": (*ATTRIBUTES, *CONTEXT), "past": PAST, "future": FUTURE}
EVEN_ATTENTION = np.repeat(1 / (len(SPANS) * SPANS), SPANS)
"""That of a model with no preference. It falls with age, because older steps are pooled."""
_OUTPUTS = ["attention", *(f"{kind}_weights" for kind in VARIABLES)]
_BLOCK_ROWS = 256


class Explanation(NamedTuple):
    """Each sums to 1 for a window. A variable that the model does not read has a weight of 0."""

    attention: Array
    """[n, WINDOW_STEPS], oldest first: the mean over heads and leads, of that given to the past."""
    static: dict[str, Array]
    past: dict[str, Array]
    future: dict[str, Array]


def can_explain(session: Session) -> bool:
    return set(_OUTPUTS) <= {declared.name for declared in session.get_outputs()}


def explain_windows(graph: bytes, windows: Windows) -> Explanation:
    return explain_with(open_session(graph, CPU), windows)


def explain_with(session: Session, windows: Windows) -> Explanation:
    names, rows = [declared.name for declared in session.get_inputs()], np.arange(len(windows.rows))
    blocks = [
        session.run(_OUTPUTS, inputs_of(windows.take(rows[start : start + _BLOCK_ROWS]), names))
        for start in rows[::_BLOCK_ROWS]
    ]
    attention, *weights = map(np.concatenate, zip(*blocks, strict=True))
    # The steps that were pooled share their attention equally.
    by_step = np.repeat(attention[:, :, : len(SPANS)].mean(axis=1) / SPANS, SPANS, axis=1)
    by_name = [
        dict(zip(variables, shares.T, strict=True))
        for variables, shares in zip(VARIABLES.values(), weights, strict=True)
    ]
    return Explanation(by_step / by_step.sum(axis=1, keepdims=True), *by_name)
