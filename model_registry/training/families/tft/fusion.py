"""The export step: a trained network as one fused ONNX graph, with its scaling and its weights."""

from collections.abc import Callable

import numpy as np

from model_registry.explanation import VARIABLES
from model_registry.training.families.tft import layers
from model_registry.training.families.tft.algebra import Affine
from model_registry.training.families.tft.layers import gated, linear, residual_network
from model_registry.training.families.tft.network import Network
from model_registry.training.families.tft.selection import (
    real_variables,
    static_selection,
    weighted_sum,
)
from model_registry.training.sketch import Sketch
from stream_ops.sequences import SPANS
from stream_ops.windows import Windows


def fused_graph(network: Network, sample: Windows) -> bytes:
    """Rows run by step first and by window second."""
    write, tft, variables = Sketch(), network.tft, network.variables
    steps, knots, size = len(SPANS), network.knots, tft.hparams.hidden_size

    static, static_weights = static_selection(write, network)
    selecting = residual_network(tft.static_context_variable_selection, static)
    enriching = residual_network(tft.static_context_enrichment, static)
    state = [
        write("Unsqueeze", write("Transpose", residual_network(layer, static).value), [0])
        for layer in (tft.static_context_initial_hidden_lstm, tft.static_context_initial_cell_lstm)
    ]
    local, enriched, weights = {}, {}, {"static": static_weights}
    for name, reals, count, selection, lstm in (
        ("past", variables.past, steps, tft.encoder_variable_selection, tft.lstm_encoder),
        ("future", variables.future, knots, tft.decoder_variable_selection, tft.lstm_decoder),
    ):
        over_time = _repeating(write, count)
        series = write("Transpose", write("Slice", name, [0], [count], [1]), perm=[2, 1, 0])
        values = write("Reshape", write("Gather", series, reals.columns), [0, -1])
        embedded, outputs = real_variables(write, selection, values, reals)
        logits = residual_network(selection.flattened_grn, embedded, selecting, over_time)
        shares = write("Softmax", logits.value, axis=0)
        selected = Affine.of(write, weighted_sum(outputs, shares), size)
        recurrent, state = layers.lstm(lstm, selected, count, state)
        # The library has one gate for the past and the future.
        local[name] = gated(
            tft, "post_lstm_gate_encoder", "post_lstm_add_norm_encoder", recurrent, selected
        )
        enriched[name] = residual_network(tft.static_enrichment, local[name], enriching, over_time)
        by_step = write("Reshape", shares, [0, count, -1])
        spans = SPANS if name == "past" else np.ones(knots)
        weights[name] = write("MatMul", spans / spans.sum(), by_step)

    ahead = enriched["future"]
    x, attention = layers.attention(tft.multihead_attn, enriched["past"], ahead, steps, knots)
    x = gated(tft.post_attn_gate_norm, "glu", "add_norm", x, ahead)
    x = residual_network(tft.pos_wise_ff, x)
    x = gated(tft.pre_output_gate_norm, "glu", "add_norm", x, local["future"])
    quantiles_mm = _quantiles_mm(x.then(*linear(tft, "output_layer")), knots)
    results = {"quantiles_mm": quantiles_mm, "attention": attention}
    read = {
        "static": [*variables.classes, *variables.context.names],
        "past": variables.past.names,
        "future": variables.future.names,
    }
    for kind, names in VARIABLES.items():
        placing = np.equal.outer(read[kind], names).astype(float)
        results[f"{kind}_weights"] = write("Gemm", weights[kind], placing, transA=1)
    return write.graph(results, sample)


def _repeating(write: Sketch, count: int) -> Callable[[str], str]:
    return lambda value: write("Tile", value, [1, count])


def _quantiles_mm(raw: Affine, knots: int) -> str:
    """As `network.quantiles_mm`."""
    write = raw.write
    below, middle, above = write.several(3, "Split", raw.value, num_outputs=3)
    behind = write("Sub", middle, write("Softplus", below))
    rising = write("Concat", behind, middle, write("Add", middle, write("Softplus", above)), axis=0)
    far = write("Mul", rising, write("Add", write("Mul", write("Mul", rising, rising), 0.25), 1.0))
    spread_mm, guide_mm = (
        write("Transpose", write("Slice", name, [0], [knots], [1]))
        for name in ("spread_mm", "guide_mm")
    )
    moved_mm = write(
        "Add", write("Mul", write("Reshape", far, [3, knots, -1]), spread_mm), guide_mm
    )
    behind, middle, ahead = write.several(3, "Split", moved_mm, num_outputs=3)
    # Where readings fall, the ends change places.
    ends = write("Min", behind, ahead), middle, write("Max", behind, ahead)
    return write("Transpose", write("Concat", *ends, axis=0))
