"""A DICOM Segmentation as the mask of the image that it was made for."""

from functools import partial

import numpy as np
from pydicom import Dataset, uid

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Mask, Pixels
from lesionseg.reading.dicom.attributes import frame_count, frame_items, items, number, plain, sop_class, usable_uid
from lesionseg.reading.dicom.dataset import pixel_element
from lesionseg.reading.dicom.pixels import frame_samples, size_of
from lesionseg.reading.limits import check_size
from lesionseg.reading.opening import damaged
from lesionseg.reading.picture import Picture

_LABEL_MAP = "1.2.840.10008.5.1.4.1.1.66.7"
_MAX_FRAMES = 16


def _refusal(cause: str) -> LesionsegError:
    return LesionsegError("bad_mask", f"{cause}. Send a Segmentation of this image with one segment, or a PNG.")


def _check_source(segmentation: Dataset, image: Dataset | None) -> None:
    if image is None:
        raise _refusal("It is a DICOM Segmentation, but the photo is not the DICOM image that it refers to")
    sources = (
        frame_items(segmentation, "DerivationImageSequence", "SourceImageSequence")
        or items(segmentation, "SourceImageSequence")
        or items(segmentation, "ReferencedSeriesSequence", "ReferencedInstanceSequence")
    )
    if {plain(source, "ReferencedSOPInstanceUID") for source in sources} != {usable_uid(image, "SOPInstanceUID")}:
        raise _refusal("The Segmentation was made for another image")


def _frame(segmentation: Dataset, index: int) -> Pixels:
    values = frame_samples(segmentation, pixel_element(segmentation), "MONOCHROME2", index)
    if plain(segmentation, "SegmentationType") == "FRACTIONAL":
        return np.asarray(values > number(segmentation, "MaximumFractionalValue", 255) // 2)
    return values


def _load(segmentation: Dataset, image: Dataset | None) -> Mask:
    _check_source(segmentation, image)
    if number(segmentation, "SamplesPerPixel") != 1 or number(segmentation, "BitsAllocated") not in (1, 8, 16):
        raise damaged("DICOM")
    several = _refusal("The Segmentation has several segments, so it is not clear which is the lesion")
    if (frames := frame_count(segmentation)) > _MAX_FRAMES:
        raise several
    values = _frame(segmentation, 0)
    for index in range(1, frames):
        if (other := _frame(segmentation, index)).any():
            if values.any():
                raise several
            values = other
    mask = values > 0
    if (top := values.max()) > 1 and np.count_nonzero(values == top) != np.count_nonzero(mask):
        raise several
    return mask


def segmentation(dataset: Dataset, image: Dataset | None, max_pixels: int) -> Picture:
    """A picture whose samples are the boolean mask."""
    if sop_class(dataset) not in (uid.SegmentationStorage, _LABEL_MAP):
        raise _refusal("It is a DICOM file, but no Segmentation")
    check_size(*(size := size_of(dataset)), max_pixels)
    return Picture("DICOM", size, partial(_load, dataset, image), bytes_per_pixel=8)
