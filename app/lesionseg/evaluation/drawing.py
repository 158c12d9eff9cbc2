"""How a mask was drawn: traced close to the pigment, or clicked as a polygon well outside it.

IMA++ (Abhishek et al.) records the tools behind ISIC's masks. The mask's shape alone tells the two ways apart.
"""

import re
from typing import Literal

import cv2
import numpy as np

from lesionseg.imaging.arrays import Mask
from lesionseg.imaging.resizing import resized

Way = Literal["traced", "polygon"]
Collection = Literal["early", "late"]

JUDGED_LONGER_SIDE_PX = 384
MAX_POLYGON_ROUGHNESS = 1.105  # the perimeter over its convex hull's, at that size
FIRST_LATE_ISIC_ID = 12_000


def way_of(mask: Mask) -> Way:
    """An empty mask counts as traced."""
    scale = JUDGED_LONGER_SIDE_PX / max(mask.shape)
    size = (max(1, round(mask.shape[1] * scale)), max(1, round(mask.shape[0] * scale)))
    small = resized((mask > 0) * np.uint8(255), size) > 127
    contours = cv2.findContours(small.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    if not contours:
        return "traced"
    border = max(contours, key=cv2.contourArea)
    smooth = cv2.arcLength(border, True) < MAX_POLYGON_ROUGHNESS * cv2.arcLength(cv2.convexHull(border), True)
    return "polygon" if smooth else "traced"


def collection_of(name: str) -> Collection:
    """ISIC's early and late photos come from different clinics and were drawn differently. Any other is `late`."""
    number = re.search(r"ISIC_(\d{7})", name)
    return "early" if number and int(number[1]) < FIRST_LATE_ISIC_ID else "late"


def group_of(name: str, mask: Mask) -> str:
    """One of the four groups, such as `traced_late`."""
    return f"{way_of(mask)}_{collection_of(name)}"
