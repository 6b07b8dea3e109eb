"""Variable selection, fused: the networks of all the variables run as one stack."""

from typing import Any

import numpy as np
import torch
from scipy.linalg import block_diag

from model_registry.training.families.tft import layers
from model_registry.training.families.tft.algebra import Affine
from model_registry.training.families.tft.layers import residual_network
from model_registry.training.families.tft.network import Network
from model_registry.training.families.tft.variables import Reals
from model_registry.training.sketch import Sketch
from stream_ops.attributes import ATTRIBUTES, UNKNOWN
from stream_ops.compiled import Array


def real_variables(
    write: Sketch, selection: Any, values: str, reals: Reals
) -> tuple[Affine, Affine]:
    """From [variables, rows]: their embeddings end to end, and a stack of their own networks."""
    prescalers = [selection.prescalers[name] for name in reals.names]
    matrix = layers.weights(prescalers, "weight") / reals.deviation[:, None, None]
    offset = layers.weights(prescalers, "bias")[..., None] - matrix * reals.mean[:, None, None]
    each = Affine(write, write("Unsqueeze", values, [1]), matrix, offset)
    networks = [selection.single_variable_grns[name] for name in reals.names]
    embedded = Affine(write, values, block_diag(*matrix), offset.reshape(-1, 1))
    return embedded, residual_network(networks, each)


def weighted_sum(stack: Affine, shares: str) -> str:
    write = stack.write
    weighted = write("Mul", stack.base, write("Unsqueeze", shares, [1]))
    by_variable = write("Reshape", write("Mul", weighted, stack.gains), [0, -1])
    # ReduceSum would take several times as long.
    total = write("MatMul", np.ones((1, len(stack.matrix))), by_variable)
    total = write("Reshape", total, [stack.channels, -1])
    return write("Add", total, write("MatMul", np.hstack([*stack.offset]), shares))


def static_selection(write: Sketch, network: Network) -> tuple[Affine, str]:
    """The slope's embedding, and the [variables, n] weights that made it."""
    tft, (context, _, _, classes) = network.tft, network.variables
    selection, size, count = tft.static_variable_selection, tft.hparams.hidden_size, len(classes)
    values = write("Gather", write("Transpose", "context"), context.columns)
    embedded, outputs = real_variables(write, selection, values, context)
    if not classes:
        shares = write("Softmax", residual_network(selection.flattened_grn, embedded).value, axis=0)
        return Affine.of(write, weighted_sum(outputs, shares), size), shares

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
        weighted_sum(outputs, of_reals),
    )
    return Affine.of(write, total, size), shares


def _from_unknown(tables: list[Any], seen: list[list[int]]) -> tuple[list[Array], list[Array]]:
    """For each attribute: how each class's vector differs from that of unknown, and that one."""
    columns = [table.detach().double().numpy().T for table in tables]
    unknowns = [each[:, [UNKNOWN]] for each in columns]
    pairs = zip(columns, seen, strict=True)
    return [each[:, codes] - each[:, [UNKNOWN]] for each, codes in pairs], unknowns
