"""Whether a mask's white or its black is the lesion. Skin lies round a lesion, and is paler."""

import cv2
import numpy as np

from lesionseg.imaging.arrays import Mask
from lesionseg.reading.paint import bad_mask
from lesionseg.reading.photo import Photo

_INSETS = (0, 0.01)  # of each side: the frame's edge, and just inside a line drawn round it
_CORNER_SHARE = 0.05  # of each side
_MUCH_OF_THE_EDGE = 0.4
_CLEAR_CONTRAST = 8  # in luma
_RIM_LUMA = 30  # darker than this is the dermatoscope's rim


def _edge_share(mask: Mask) -> float:
    shares = []
    for inset in _INSETS:
        y, x = (int(np.ceil(side * inset)) for side in mask.shape)
        inner = mask[y : len(mask) - y, x : mask.shape[1] - x]
        shares.append(np.concatenate([inner[0], inner[-1], inner[:, 0], inner[:, -1]]).mean())
    return float(max(shares))


def _corners(mask: Mask) -> int:
    height, width = (max(1, int(side * _CORNER_SHARE)) for side in mask.shape)
    patches = (mask[::down, ::across][:height, :width] for down in (1, -1) for across in (1, -1))
    return sum(int(np.count_nonzero(patch)) > patch.size / 2 for patch in patches)


def _darkness(mask: Mask, photo: Photo | None) -> int:
    """1 if the photo is clearly darker under the mask than beside it, -1 if it is clearly paler, and otherwise 0."""
    if photo is None:
        return 0
    luma = cv2.cvtColor(photo.standard_pixels, cv2.COLOR_RGB2GRAY)
    inside = cv2.resize(mask.view(np.uint8), luma.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
    under, beside = luma[inside], luma[~inside]
    if _corners(luma < _RIM_LUMA) > 1:
        under, beside = under[under >= _RIM_LUMA], beside[beside >= _RIM_LUMA]
    contrast = beside.mean() - under.mean() if len(under) and len(beside) else 0
    return int(np.sign(contrast)) if abs(contrast) > _CLEAR_CONTRAST else 0


def checked_polarity(mask: Mask, photo: Photo | None) -> Mask:
    """White is the lesion. A lesion can cover most of the frame's edge, but so does the ground of an inverted mask."""
    share, corners = _edge_share(mask), _corners(mask)
    if (share < _MUCH_OF_THE_EDGE and corners < 3) or mask.all():
        return mask
    darkness = _darkness(mask, photo)
    all_round = corners == 4 and (share > 0.99 or not mask[len(mask) // 2, mask.shape[1] // 2])
    if all_round or darkness < 0 or (darkness == 0 and corners >= 3 and share > 0.5):
        raise bad_mask("is white along most of its edge and dark where the lesion seems to be, so it looks inverted")
    return mask


def either_polarity(mask: Mask, photo: Photo | None) -> Mask:
    """For a file that is shown as the negative of what it stores: programs differ in which of the two they mean."""
    if not mask.any():
        return mask
    if not mask.all():
        for reading in (mask, ~mask):
            if _edge_share(reading) < _MUCH_OF_THE_EDGE and not _corners(reading):
                return reading
        if darkness := _darkness(mask, photo):
            return mask if darkness > 0 else ~mask
    raise bad_mask("is shown as the negative of what it stores, and it is not clear which side is the lesion")
