"""No graph is published until it is shown to agree with the model that it came from."""

import numpy as np

from model_registry.devices import CPU, open_session
from model_registry.inputs import inputs_of
from model_registry.manifest import BundleError
from model_registry.training.family import Fitted
from stream_ops.features import features_of
from stream_ops.windows import Windows

CHECKED_BATCHES = (1, 2, 7, 64, 513)


def checked_export(fitted: Fitted, sample: Windows) -> bytes:
    graph = fitted.export(sample)
    session = open_session(graph, CPU)
    names = [declared.name for declared in session.get_inputs()]
    for size in CHECKED_BATCHES:
        block = sample.take(np.linspace(0, len(sample.rows) - 1, size).astype(int))
        expected_mm = fitted.predict(block)
        miss_mm = np.abs(session.run(None, inputs_of(block, names))[0] - expected_mm)
        scale_mm = np.abs(features_of(block).scale_mm[:, None])
        if not (miss_mm <= 1e-3 * (np.abs(expected_mm) + scale_mm)).all():
            raise BundleError(
                f"the exported graph differs from its model by up to {miss_mm.max():.3g} mm "
                f"in a batch of {size}; nothing was published"
            )
    return graph
