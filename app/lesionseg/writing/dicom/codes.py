"""The coded concepts of the results, from PS3.16 where it has one."""

from pydicom.sr.coding import Code

from lesionseg.options import Method

OWN_SCHEME = "99LESIONSEG"  # PS3.3 8.2 keeps designators that begin with 99 for private schemes

ABNORMAL_STRUCTURE = Code("49755003", "SCT", "Morphologically Abnormal Structure")
LESION = Code("52988006", "SCT", "Lesion")
SKIN = Code("39937001", "SCT", "Skin")
DERMOSCOPY = Code("446078004", "SCT", "Dermoscopic photography")
DEVICE = Code("121007", "DCM", "Device")
COMMENT = Code("121106", "DCM", "Comment")
SOURCE_IMAGE = Code("121322", "DCM", "Source image for image processing operation")
SOURCE = Code("260753009", "SCT", "Source")
IMAGE_LIBRARY = Code("111028", "DCM", "Image Library")
IMAGE_LIBRARY_GROUP = Code("126200", "DCM", "Image Library Group")
YES, NO = Code("373066001", "SCT", "Yes"), Code("373067005", "SCT", "No")

ALGORITHM_FAMILIES: dict[Method, Code] = {
    "unet": Code("123110", "DCM", "Artificial Intelligence"),
    "clustering": Code("123105", "DCM", "Histogram Analysis"),
}
SIZES = {
    "max_diameter": Code("103339001", "SCT", "Long axis"),
    "min_diameter": Code("103340004", "SCT", "Short axis"),
    "area": Code("42798000", "SCT", "Area"),
    "perimeter": Code("131191004", "SCT", "Perimeter"),
}
SPACINGS = Code("111026", "DCM", "Horizontal Pixel Spacing"), Code("111066", "DCM", "Vertical Pixel Spacing")

MILLIMETRE, SQUARE_MILLIMETRE = Code("mm", "UCUM", "mm"), Code("mm2", "UCUM", "mm2")
PIXELS, NO_UNITS = Code("{pixels}", "UCUM", "pixels"), Code("1", "UCUM", "no units")


def own(name: str, meaning: str = "") -> Code:
    """A concept that the standard lacks, under the name that the JSON reply gives it."""
    return Code(name, OWN_SCHEME, meaning or name.replace("_", " ").capitalize())
