"""A fitted scikit-learn forest as tensors, so that it can share one graph with networks."""

import numpy as np
import torch
from sklearn.ensemble import ExtraTreesRegressor
from torch import Tensor, nn


class Forest(nn.Module):
    """From [n, features] to [n]. The nodes of all the trees are numbered in one run."""

    roots: Tensor
    feature: Tensor
    threshold: Tensor
    left: Tensor
    right: Tensor
    value: Tensor

    def __init__(self, forest: ExtraTreesRegressor) -> None:
        super().__init__()
        trees = [each.tree_ for each in forest.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        self.depth = max(1, *(int(tree.max_depth) for tree in trees))

        def joined(name: str) -> Tensor:
            return torch.tensor(np.concatenate([getattr(tree, name).ravel() for tree in trees]))

        self.register_buffer("roots", torch.tensor(roots))
        self.register_buffer("feature", joined("feature").clamp(min=0))
        self.register_buffer("threshold", joined("threshold").float())
        self.register_buffer("value", joined("value").float())
        root_of_node, itself = torch.tensor(np.repeat(roots, sizes)), torch.arange(sum(sizes))
        for side in ("left", "right"):
            # A leaf leads to itself, so that every row can take the same number of steps.
            child = joined(f"children_{side}")
            self.register_buffer(side, torch.where(child < 0, itself, root_of_node + child))

    def forward(self, features: Tensor) -> Tensor:
        node = self.roots.expand(features.shape[0], -1)
        for _ in range(self.depth):
            is_low = features.gather(1, self.feature[node]) <= self.threshold[node]
            node = torch.where(is_low, self.left[node], self.right[node])
        return self.value[node].mean(1)
