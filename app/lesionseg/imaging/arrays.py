"""Names for the arrays that pass between the stages. OpenCV's own types say nothing of dtype, so nor do these."""

from typing import Any

from numpy.typing import NDArray

type Pixels = NDArray[Any]  # uint8, (height, width, 3), sRGB
type Mask = NDArray[Any]  # (height, width); zero is skin, anything else is lesion
type Floats = NDArray[Any]
type Ring = NDArray[Any]  # float64, (n, 2), x and y; the last point joins the first
type Size = tuple[int, int]  # width, height
type Box = tuple[int, int, int, int]  # left, top, width, height
type Spacing = tuple[float, float]  # millimetres a pixel, along x and along y
