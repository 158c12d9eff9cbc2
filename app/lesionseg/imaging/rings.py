"""Closed outlines. Pixel (0, 0) covers x and y from 0 to 1, so its centre is (0.5, 0.5)."""

import contourpy
import cv2
import numpy as np
from scipy.ndimage import correlate1d

from lesionseg.imaging.arrays import Floats, Mask, Ring, Size

_STAIR_BELL = np.exp(-0.5 / 1.5**2 * np.arange(-6, 7) ** 2)  # a Gaussian of 1.5 steps
_STAIR_WEIGHTS = _STAIR_BELL / _STAIR_BELL.sum()
_STAIR_SMOOTHING_ROUNDS = 6
_SIMPLIFY_PX = 0.05
_TRACING = {  # contourpy's own factory would first search the map for NaN, which takes as long as tracing it
    "corner_mask": False,
    "line_type": contourpy.LineType.Separate,
    "fill_type": contourpy.FillType.OuterOffset,
    "quad_as_tri": False,
    "z_interp": contourpy.ZInterp.Linear,
}
_NEIGHBOURS = np.array([(1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1)])  # as OpenCV scans
_NEIGHBOUR_AT = np.array([[3, 4, 5], [2, 0, 6], [1, 0, 7]])  # by x + 1 and y + 1


def following(ring: Ring) -> Ring:
    return np.concatenate([ring[1:], ring[:1]])


def signed_area(ring: Ring) -> float:
    after = following(ring)
    return float(ring[:, 0] @ after[:, 1] - after[:, 0] @ ring[:, 1]) / 2


def length(ring: Ring) -> float:
    return float(np.hypot(*(following(ring) - ring).T).sum())


def _simplified(ring: Ring) -> Ring:
    fewer = cv2.approxPolyDP(ring.astype(np.float32), _SIMPLIFY_PX, True)[:, 0]
    return (fewer if len(fewer) >= 3 else ring).astype(np.float64).round(2)


def rings_of_map(values: Floats, level: float, size: Size) -> list[Ring]:
    """Where `values`, enlarged linearly to `size`, crosses `level`.

    Cutting the enlarged map gives the same border, at the cost of a pass over every pixel of the photo.
    """
    left, top, width, height = cv2.boundingRect((values > level).view(np.uint8))
    if not width:
        return []
    # A lesion that the frame cuts is carried one pixel past it, closed there, and clipped back to the frame.
    padded = cv2.copyMakeBorder(values, 1, 1, 1, 1, cv2.BORDER_REPLICATE)[
        top : top + height + 2, left : left + width + 2
    ]
    padded = cv2.copyMakeBorder(padded, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=level - 1)
    scale, origin = np.divide(size, values.shape[::-1]), np.array([left, top]) - 1.5
    y, x = np.indices(padded.shape, np.float64)
    lines = contourpy.SerialContourGenerator(x, y, padded, None, **_TRACING).lines(level)  # type: ignore[arg-type]
    return [_simplified(np.clip((np.asarray(line)[:-1] + origin) * scale, 0, size)) for line in lines]


def _without_stairs(ring: Ring) -> Ring:
    """Smooth a traced ring, keeping each point between the lesion pixel and the skin pixel that it parts.

    A staircase is up to 8% longer than the line it stands for. The constraint keeps true corners sharp.
    """
    points = smooth = np.ascontiguousarray(ring.T)
    free = points % 1 == 0
    slack = 0.45 * free
    for _ in range(_STAIR_SMOOTHING_ROUNDS):
        blurred = correlate1d(smooth, _STAIR_WEIGHTS, mode="wrap")
        unshrunk = 2 * blurred - correlate1d(blurred, _STAIR_WEIGHTS, mode="wrap")
        wrapped = np.concatenate([unshrunk[:, -1:], unshrunk, unshrunk[:, :1]], axis=1)
        along_x, along_y = wrapped[:, 2:] - wrapped[:, :-2]
        # Slide along the free axis until the point lies on the smooth curve's tangent.
        reach = along_y * free[0] - along_x * free[1]
        off_x, off_y = unshrunk - points
        gap = along_y * off_x - along_x * off_y
        smooth = points + np.minimum(np.maximum(gap * reach / (reach**2 + 1e-3), -slack), slack)
    return np.ascontiguousarray(smooth.T)


def _pixel_edges(chain: Floats) -> Ring:
    """From a chain of boundary pixels to the midpoints of the edges that they share with skin, in order."""
    back, forward = (_NEIGHBOUR_AT[tuple((other - chain + 1).T)] for other in (np.roll(chain, 1, 0), following(chain)))
    scanned = (back[:, None] + np.arange(1, 9)) % 8
    is_skin = np.arange(8) < ((forward - back - 1) % 8)[:, None] if len(chain) > 1 else True
    pixel, step = np.nonzero(is_skin & (scanned % 2 == 0))
    return np.asarray(chain[pixel] + 0.5 + _NEIGHBOURS[scanned[pixel, step]] / 2)


def boundary_chains(mask: Mask) -> list[Floats]:
    return [chain[:, 0] for chain in cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]]


def ring_of_chain(chain: Floats) -> Ring:
    return _simplified(_without_stairs(_pixel_edges(chain)))
