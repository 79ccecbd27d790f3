"""A quick stand-in for the real decoders and metrics, to watch while training."""

from torch import Tensor
from torch.nn import functional

THRESHOLD = 0.3


def peak_f_measure(found: Tensor, truth: Tensor, reach: int, tolerance: int) -> float:
    """F of the peaks of two (batch, time) curves; a peak is the highest within `reach`."""

    def widen(curve: Tensor, by: int) -> Tensor:
        return functional.max_pool1d(curve[:, None], 2 * by + 1, 1, by)[:, 0]

    peaks = ((found == widen(found, reach)) & (found > THRESHOLD)).float()
    true_peaks = ((truth == widen(truth, 1)) & (truth > 0.7)).float()
    hits = (peaks * widen(true_peaks, tolerance)).sum()
    return float(2 * hits / (peaks.sum() + true_peaks.sum()).clamp(min=1))
