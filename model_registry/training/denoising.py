"""CEEMDAN with wavelet thresholding (rainfall paper, section 3.1).

Each value is smoothed by later ones too. So it is for grouping and for training targets, and never
for a model's inputs or for the truth that is scored.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import joblib
import numpy as np
import pywt
from PyEMD import CEEMDAN, EMD
from scipy.ndimage import median_filter

from model_registry.training.history import History
from stream_ops.compiled import Array

TRIALS = 8
SIFTINGS = 4
NOISY_MODES = 3
WAVELET = "sym4"

_PIECE_STEPS = 1024
"""Pieces are fixed to the grid, so that as a record grows only its last one is done again."""
_MARGIN_STEPS = 32
_FEWEST_READINGS = 32
_LONGEST_GAP_STEPS = 8
_MEDIAN_STEPS = 7
_PIECES_A_PROCESS = 100  # Fewer do not repay its start.
_CACHE_BYTES = "500M"


@dataclass(frozen=True)
class Denoiser:
    cache: Path | None = None
    jobs: int = 1
    most_pieces: int | None = None
    """Each takes about as long, whatever its length. Those beyond are left as they are."""

    def __call__(self, history: History) -> History:
        """The same windows, with the readings that they are joined to denoised."""
        readings = history.readings.copy()
        stations = history.series()
        pieces = [piece for station in stations for piece in _pieces(station, readings["key"])]
        pieces = pieces[: self.most_pieces]
        memory = joblib.Memory(self.cache, verbose=0)
        work = joblib.delayed(memory.cache(denoise))
        results = joblib.Parallel(min(self.jobs, 1 + len(pieces) // _PIECES_A_PROCESS))(
            work(readings["key"][wide] - readings["key"][wide[0]], readings["mm"][wide])
            for wide, _ in pieces
        )
        for (wide, own), denoised_mm in zip(pieces, results, strict=True):
            readings["mm"][wide[own]] = denoised_mm[own]
        memory.reduce_size(_CACHE_BYTES)
        return replace(history, readings=readings)


class _Shallow(EMD):  # type: ignore[misc]
    """CEEMDAN would sift every mode out of its added noise, and use only the first few."""

    def emd(self, signal: Array, times: Array | None = None, max_imf: int = -1) -> Array:
        return np.asarray(super().emd(signal, times, max_imf if max_imf > 0 else NOISY_MODES))


def denoise(cells: Array, readings_mm: Array) -> Array:
    """One station's readings at rising grid cells, with no long gap."""
    even_mm = np.interp(np.arange(cells[0], cells[-1] + 1), cells, readings_mm)
    # CEEMDAN sizes its added noise by the whole signal, and smears a step into the days before it.
    # A running median takes out trend and steps first.
    trend_mm = median_filter(even_mm, _MEDIAN_STEPS, mode="nearest")
    rest_mm = even_mm - trend_mm
    if np.count_nonzero(rest_mm) < _FEWEST_READINGS / 4:  # Nothing to sift, which gives NaN.
        return readings_mm
    ceemdan = CEEMDAN(TRIALS, epsilon=0.1, ext_EMD=_Shallow(FIXE=SIFTINGS), parallel=False, seed=0)
    *noisy, slow_mm = ceemdan(rest_mm, max_imf=NOISY_MODES)
    denoised_mm: Array = trend_mm + slow_mm + sum(map(_thresholded, noisy))
    return np.asarray(denoised_mm[cells - cells[0]])


def _thresholded(mode: Array) -> Array:
    """Donoho and Johnstone's universal soft threshold, with the noise from the finest details."""
    smooth, *details = pywt.wavedec(mode, WAVELET, level=2)
    threshold = np.median(np.abs(details[-1])) / 0.6745 * np.sqrt(2 * np.log(len(mode)))
    # At a threshold of 0 the library divides by it.
    shrunk = [pywt.threshold(each, max(threshold, 1e-12)) for each in details]
    return np.asarray(pywt.waverec([smooth, *shrunk], WAVELET)[: len(mode)])


def _pieces(station: Array, keys: Array) -> list[tuple[Array, Array]]:
    """Indices of readings to denoise together, each with a mask that leaves out its margins."""
    pieces = []
    for run in np.split(station, np.flatnonzero(np.diff(keys[station]) > _LONGEST_GAP_STEPS) + 1):
        for start in np.unique(keys[run] // _PIECE_STEPS) * _PIECE_STEPS:
            ends = start - _MARGIN_STEPS, start + _PIECE_STEPS + _MARGIN_STEPS
            wide = run[slice(*np.searchsorted(keys[run], ends))]
            if len(wide) >= _FEWEST_READINGS:
                pieces.append((wide, (keys[wide] >= start) & (keys[wide] < start + _PIECE_STEPS)))
    return pieces
