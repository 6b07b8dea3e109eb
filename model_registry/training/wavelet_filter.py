"""Wavelet thresholding of an input window, inside the graph. It sees nothing after the origin."""

import math

import numpy as np
import pywt
import torch
from torch import Tensor, nn

from stream_ops.windows import WINDOW_STEPS

WAVELET, LEVELS = "db2", 3
_EDGES = "smooth"  # Carries the trend on past the origin, so that steady creep is left as it is.


class WaveletFilter(nn.Module):
    """From a window's displacements, NaN before its record began, to its denoised increments."""

    analysis: Tensor
    synthesis: Tensor
    is_detail: Tensor

    def __init__(self) -> None:
        super().__init__()
        # The transform is linear, so what it does to each lone increment is all that it does.
        steps = np.triu(np.ones((WINDOW_STEPS - 1, WINDOW_STEPS)), 1)
        parts = pywt.wavedec(steps, WAVELET, _EDGES, LEVELS)
        sizes = np.cumsum([part.shape[1] for part in parts])
        lone = np.hsplit(np.eye(sizes[-1]), sizes[:-1])
        synthesis = np.diff(pywt.waverec(lone, WAVELET, _EDGES)[:, :WINDOW_STEPS])
        is_detail = np.arange(sizes[-1]) >= sizes[0]
        matrices = {"analysis": np.hstack(parts), "synthesis": synthesis, "is_detail": is_detail}
        for name, matrix in matrices.items():
            self.register_buffer(name, torch.tensor(matrix, dtype=torch.float32))
        self._finest = int(sizes[-2])

    def forward(self, displacement_mm: Tensor) -> Tensor:
        moved_mm = (displacement_mm[:, 1:] - displacement_mm[:, :-1]).nan_to_num(0, 0, 0)
        terms = moved_mm.clamp(-1e9, 1e9) @ self.analysis
        noise = terms[:, self._finest :].abs().mean(1, keepdim=True) * math.sqrt(math.pi / 2)
        threshold = noise * math.sqrt(2 * math.log(WINDOW_STEPS)) * self.is_detail
        return (terms.sign() * (terms.abs() - threshold).relu()) @ self.synthesis
