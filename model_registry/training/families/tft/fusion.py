"""The export step: a trained network as one fused ONNX graph, with its scaling and its weights."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from scipy.linalg import block_diag

from model_registry.explanation import VARIABLES
from model_registry.training.families.tft import layers
from model_registry.training.families.tft.algebra import Affine, Writer
from model_registry.training.families.tft.layers import gated, linear, residual_network
from model_registry.training.families.tft.network import Network
from model_registry.training.families.tft.variables import Reals
from stream_ops.attributes import ATTRIBUTES, UNKNOWN
from stream_ops.compiled import Array
from stream_ops.sequences import SPANS


def fused_graph(network: Network, inputs: Mapping[str, Array]) -> bytes:
    """`inputs` are examples, by name. Rows run by step first and by window second."""
    write, tft, variables = Writer(), network.tft, network.variables
    for name, example in inputs.items():
        write.input(name, example)
    steps, knots, size = len(SPANS), network.knots, tft.hparams.hidden_size

    static, static_weights = _static_selection(write, network)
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
        embedded, outputs = _real_variables(write, selection, values, reals)
        logits = residual_network(selection.flattened_grn, embedded, selecting, over_time)
        shares = write("Softmax", logits.value, axis=0)
        selected = Affine.of(write, _weighted_sum(outputs, shares), size)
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
    write.output(
        "quantiles_mm", _quantiles_mm(x.then(*linear(tft, "output_layer")), knots), knots, 3
    )
    write.output("attention", attention, knots, steps + knots)
    read = {
        "static": [*variables.classes, *variables.context.names],
        "past": variables.past.names,
        "future": variables.future.names,
    }
    for kind, names in VARIABLES.items():
        placing = np.equal.outer(read[kind], names).astype(float)
        write.output(f"{kind}_weights", write("Gemm", weights[kind], placing, transA=1), len(names))
    return write.graph()


def _repeating(write: Writer, count: int) -> Callable[[str], str]:
    return lambda value: write("Tile", value, [1, count])


def _real_variables(
    write: Writer, selection: Any, values: str, reals: Reals
) -> tuple[Affine, Affine]:
    """From [variables, rows]: their embeddings end to end, and a stack of their own networks."""
    prescalers = [selection.prescalers[name] for name in reals.names]
    matrix = layers.weights(prescalers, "weight") / reals.deviation[:, None, None]
    offset = layers.weights(prescalers, "bias")[..., None] - matrix * reals.mean[:, None, None]
    each = Affine(write, write("Unsqueeze", values, [1]), matrix, offset)
    networks = [selection.single_variable_grns[name] for name in reals.names]
    embedded = Affine(write, values, block_diag(*matrix), np.vstack(offset))
    return embedded, residual_network(networks, each)


def _weighted_sum(stack: Affine, shares: str) -> str:
    write = stack.write
    weighted = write("Mul", stack.base, write("Unsqueeze", shares, [1]))
    matrix = np.hstack(stack.matrix)
    total = write("MatMul", matrix, write("Reshape", weighted, [matrix.shape[1], -1]))
    return write("Add", total, write("MatMul", np.hstack(stack.offset), shares))


def _static_selection(write: Writer, network: Network) -> tuple[Affine, str]:
    """The slope's embedding, and the [variables, n] weights that made it."""
    tft, (context, _, _, classes) = network.tft, network.variables
    selection, size, count = tft.static_variable_selection, tft.hparams.hidden_size, len(classes)
    values = write("Gather", write("Transpose", "context"), context.columns)
    embedded, outputs = _real_variables(write, selection, values, context)
    if not classes:
        shares = write("Softmax", residual_network(selection.flattened_grn, embedded).value, axis=0)
        return Affine.of(write, _weighted_sum(outputs, shares), size), shares

    with torch.no_grad():
        tables = [tft.input_embeddings[name].weight for name in classes]
        networks = [selection.single_variable_grns[name] for name in classes]
        results = [each(table) for each, table in zip(networks, tables, strict=True)]
    seen = list(classes.values())
    # One flag for each class that was seen. With none set, an attribute is unknown.
    owners = np.repeat(np.arange(count), [*map(len, seen)])
    columns = np.array([list(ATTRIBUTES).index(name) for name in classes])[owners]
    codes = write("Gather", write("Transpose", "attributes"), columns)
    flags = write("CastLike", write("Equal", codes, np.concatenate(seen)[:, None]), values)

    changes, unknowns = _from_unknown(tables, seen)
    embedded = Affine(
        write,
        write("Concat", flags, values, axis=0),
        block_diag(*changes, embedded.matrix),
        np.vstack([*unknowns, embedded.offset]),
    )
    shares = write("Softmax", residual_network(selection.flattened_grn, embedded).value, axis=0)
    of_classes, of_reals = write.several(2, "Split", shares, [count, len(context.names)])
    changes, unknowns = _from_unknown(results, seen)
    weighted = write("Mul", flags, write("Gather", of_classes, owners))
    total = write(
        "Sum",
        write("MatMul", np.hstack(changes), weighted),
        write("MatMul", np.hstack(unknowns), of_classes),
        _weighted_sum(outputs, of_reals),
    )
    return Affine.of(write, total, size), shares


def _from_unknown(tables: list[Any], seen: list[list[int]]) -> tuple[list[Array], list[Array]]:
    """For each attribute: how each class's vector differs from that of unknown, and that one."""
    columns = [table.detach().double().numpy().T for table in tables]
    unknowns = [each[:, [UNKNOWN]] for each in columns]
    pairs = zip(columns, seen, strict=True)
    return [each[:, codes] - each[:, [UNKNOWN]] for each, codes in pairs], unknowns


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
