"""Where a border that is sent in came from. A DICOM Segmentation of ours says so itself."""

from lesionseg.imaging.border import Border
from lesionseg.options import MeasureOptions
from lesionseg.reading.signatures import photo_format


def as_stated(options: MeasureOptions, mask: object, border: Border) -> MeasureOptions:
    """The options, with what they leave unsaid taken from the bytes of the mask that `border` was read from."""
    if not isinstance(mask, bytes) or photo_format(mask) != "DICOM":
        return options
    from lesionseg.writing.dicom import with_stated_provenance  # highdicom is slow to import

    return with_stated_provenance(options, mask, border)
