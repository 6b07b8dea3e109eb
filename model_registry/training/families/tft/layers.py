"""The library's layers, written again as fused ONNX with the same weights.

Where a list of like layers is given, one for each variable, they run as one stack.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np
import torch

from model_registry.training.families.tft.algebra import Affine
from stream_ops.compiled import Array

_NORM_EPSILON = 1e-5


def weights(layers: Any, path: str) -> Array:
    if isinstance(layers, list):
        return np.stack([weights(layer, path) for layer in layers])
    return np.asarray(attrgetter(path)(layers).detach().double().numpy())


def linear(layers: Any, path: str) -> tuple[Array, Array]:
    return weights(layers, f"{path}.weight"), weights(layers, f"{path}.bias")[..., None]


def residual_network(
    layers: Any, x: Affine, context: Affine | None = None, over_time: Callable[[str], str] = str
) -> Affine:
    """A gated residual network. `context` has a row for each window, which `over_time` repeats."""
    write, hidden = x.write, x.then(*linear(layers, "fc1"))
    if context:
        # The context is the same at every step, so it is projected once.
        once = context.then(weights(layers, "context.weight"), hidden.offset)
        total = write("Add", write("MatMul", hidden.matrix, x.base), over_time(once.value))
    else:
        total = hidden.value
    # ELU, from operators that are vectorised. The offset takes away the 1.
    lifted = write("Add", write("Relu", total), write("Exp", write("Clip", total, "", 0.0)))
    hidden = Affine(write, lifted, np.eye(hidden.channels), -np.ones((hidden.channels, 1)))
    size = weights(layers, "gate_norm.add_norm.norm.weight").shape[-1]
    if size != x.channels:
        stretch = 2 / (1 + np.exp(-weights(layers, "resample_norm.mask")))
        resized = x.then(stretch[..., None] * _resizing(x.channels, size))
        x = normalised(layers, "resample_norm.norm", resized)
    hidden = hidden.then(*linear(layers, "fc2"))
    return gated(layers, "gate_norm.glu", "gate_norm.add_norm", hidden, x)


def gated(layers: Any, unit: str, add_norm: str, x: Affine, skip: Affine) -> Affine:
    """A gated linear unit, added to `skip` and normalised."""
    write, (matrix, offset) = x.write, linear(layers, f"{unit}.fc")
    passed, gate = map(x.then, np.split(matrix, 2, axis=-2), np.split(offset, 2, axis=-2))
    product = write("Mul", passed.value, write("Sigmoid", gate.value))
    total = write("Add", product, skip.value)
    return normalised(layers, f"{add_norm}.norm", Affine.of(write, total, skip.channels))


def normalised(layers: Any, path: str, x: Affine) -> Affine:
    """Layer normalisation. The gain and the bias join the layer after."""
    write, size = x.write, x.channels
    gain, bias = linear(layers, path)
    averaging, centred = np.full((1, size), 1 / size), x.then(np.eye(size) - 1 / size)
    if x.matrix.shape[-1] == 1:
        # All the channels come from one number, so two will do: its part and the offset's.
        basis, small = np.linalg.qr(np.concatenate([centred.matrix, centred.offset], axis=-1))
        values = Affine(write, x.base, small[..., :1], small[..., 1:]).value
        averaging = averaging[:, :2]
    elif x.gains is None:
        basis, values = np.eye(size), centred.value
    else:
        basis, values = np.eye(size), write("Sub", x.value, write("MatMul", averaging, x.value))
    variance = write("MatMul", averaging, write("Mul", values, values))
    deviation = write("Sqrt", write("Add", variance, _NORM_EPSILON))
    return Affine(write, write("Div", values, deviation), gain[..., None] * basis, bias)


def lstm(layer: Any, x: Affine, steps: int, state: list[str]) -> tuple[Affine, list[str]]:
    """The outputs, and the hidden and cell state after the last step."""
    write, size = x.write, x.channels

    def gates(path: str) -> Array:
        entry, forget, cell, output = np.split(weights(layer, path), 4)
        return np.concatenate([entry, output, forget, cell])[None]  # In ONNX's order.

    series = write("Reshape", write("Transpose", x.value), [steps, -1, size])
    biases = np.concatenate([gates("bias_ih_l0"), gates("bias_hh_l0")], axis=1)
    parts = gates("weight_ih_l0"), gates("weight_hh_l0"), biases
    outputs, *after = write.several(3, "LSTM", series, *parts, "", *state, hidden_size=size)
    return Affine.of(write, write("Transpose", write("Reshape", outputs, [-1, size])), size), after


def attention(
    layer: Any, past: Affine, ahead: Affine, steps: int, knots: int
) -> tuple[Affine, str]:
    """What each knot gathers, and its [n, knots, steps + knots] weights averaged over the heads.

    Keys and values are linear in one base, so their layers move to the queries and the output.
    """
    write, size, heads = past.write, past.channels, layer.n_head
    series = write("Concat", past.base, ahead.base, axis=1)
    series = write("Reshape", write("Transpose", series), [steps + knots, -1, size])
    series = write("Transpose", series, perm=[1, 0, 2])
    # A key's offset adds the same to all of a query's scores, and so changes no weight.
    keys = weights(list(layer.k_layers), "weight") @ past.matrix / layer.d_k**0.5
    queries = ahead.then(*_stacked(layer.q_layers)).then(keys.mT)
    asked = write("Reshape", queries.value, [heads, size, knots, -1])
    asked = write("Reshape", write("Transpose", asked, perm=[3, 0, 2, 1]), [0, -1, size])
    scores = write("MatMul", asked, write("Transpose", series, perm=[0, 2, 1]))
    is_later = np.arange(steps + knots) >= steps + np.arange(knots)[:, None]
    scores = write("Add", scores, np.tile(is_later * layer.mask_bias, (heads, 1)))
    shares = write("Softmax", scores)
    if heads > 1:
        shares = write("MatMul", np.tile(np.eye(knots), heads) / heads, shares)
    gathered = write("Transpose", write("MatMul", shares, series), perm=[2, 1, 0])
    values = Affine(write, write("Reshape", gathered, [size, -1]), past.matrix, past.offset)
    return values.then(*linear(layer, "v_layer")).then(weights(layer, "w_h.weight")), shares


def _stacked(layers: Any) -> tuple[Array, Array]:
    return weights(list(layers), "weight"), weights(list(layers), "bias")[..., None]


def _resizing(before: int, after: int) -> Array:
    """The library's linear interpolation, as a matrix."""
    each = torch.eye(before)[:, None]
    resized = torch.nn.functional.interpolate(each, after, mode="linear", align_corners=True)
    return np.asarray(resized[:, 0].T.double().numpy())
