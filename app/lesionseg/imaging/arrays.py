"""Names for the arrays that pass between the stages. OpenCV's own types say nothing of dtype, so nor do these."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[Any]  # uint8, (height, width, 3), sRGB
Mask: TypeAlias = NDArray[Any]  # (height, width); zero is skin, anything else is lesion
Floats: TypeAlias = NDArray[Any]
Ring: TypeAlias = NDArray[Any]  # float64, (n, 2), x and y; the last point joins the first
Size: TypeAlias = tuple[int, int]  # width, height
Box: TypeAlias = tuple[int, int, int, int]  # left, top, width, height
Spacing: TypeAlias = tuple[float, float]  # millimetres a pixel, along x and along y
