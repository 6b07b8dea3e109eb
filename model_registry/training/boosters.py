"""An XGBoost regressor as an ONNX graph."""

import json

import onnx
import xgboost
from onnxmltools import convert_xgboost
from onnxmltools.convert.common.data_types import FloatTensorType


def tree_graph(booster: xgboost.Booster) -> onnx.ModelProto:
    """From [n, features] to [n, targets], with every tree that the booster has."""
    columns = FloatTensorType([None, booster.num_features()])
    model: onnx.ModelProto = convert_xgboost(booster, initial_types=[("table", columns)])
    learner = json.loads(booster.save_raw("json"))["learner"]
    target_of_tree = learner["gradient_booster"]["model"]["tree_info"]
    (node,) = model.graph.node
    attributes = {attribute.name: attribute for attribute in node.attribute}
    # The converter gives every tree to the first target, and does not say so.
    attributes["target_ids"].ints[:] = [
        target_of_tree[n] for n in attributes["target_treeids"].ints
    ]
    attributes["n_targets"].i = targets = max(target_of_tree) + 1
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = targets
    return model
