"""Affine transforms as 3x3 matrices. As everywhere, the centre of pixel (0, 0) is (0.5, 0.5)."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from lesionseg.imaging.arrays import Floats, Pixels, Size

type Transform = NDArray[Any]


def similarity(factor: complex, source: ArrayLike = (0, 0), target: ArrayLike = (0, 0)) -> Transform:
    """Magnifies by the factor's size, turns clockwise by its angle, and takes `source` to `target`."""
    linear = np.array([[factor.real, -factor.imag], [factor.imag, factor.real]])
    return np.vstack([np.column_stack([linear, target - linear @ np.asarray(source)]), [0, 0, 1]])


def stretch(source: Size, target: Size) -> Transform:
    return np.diag([target[0] / source[0], target[1] / source[1], 1])


def inverse(transform: Transform) -> Transform:
    return np.linalg.inv(transform)


def moved(points: ArrayLike, transform: Transform) -> Floats:
    return np.asarray(np.asarray(points) @ transform[:2, :2].T + transform[:2, 2])


def magnification(transform: Transform) -> float:
    return float(np.sqrt(abs(np.linalg.det(transform[:2, :2]))))


def corners(size: Size) -> Floats:
    return np.array([(0, 0), (size[0], 0), size, (0, size[1])], np.float64)


def size_of(image: Pixels) -> Size:
    return image.shape[1], image.shape[0]


def warped(image: Pixels, transform: Transform, size: Size, outside: int = cv2.BORDER_CONSTANT) -> Pixels:
    """The image is first halved as often as it takes to keep fine detail from aliasing."""
    while magnification(transform) < 0.6 and min(image.shape[:2]) > 1:
        even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
        image, transform = (
            cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            transform @ similarity(2),
        )
    by_index = similarity(1, (0.5, 0.5)) @ transform @ similarity(1, target=(0.5, 0.5))
    return cv2.warpAffine(image, by_index[:2], size, borderMode=outside)
