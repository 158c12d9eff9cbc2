"""Which scale a photo is measured at."""

from lesionseg.analysis.finding import Scale
from lesionseg.analysis.ruler import Doubt, read_ruler
from lesionseg.analysis.warnings import Caution, caution
from lesionseg.options import ScaleOptions
from lesionseg.reading import Photo

PLAUSIBLE_SIDES_MM = (1, 200)  # a dermatoscope sees 2 to 40 mm, and a close-up without one some more

_DOUBTS: dict[Doubt, str] = {
    "not_found": "No readable ruler was found in the photo",
    "too_short": "Too little of the ruler can be seen to read it safely",
    "unknown_unit": "The photo has evenly spaced marks, but their pattern does not show which are a millimetre apart",
}


def _implausible(photo: Photo, scale: Scale) -> list[Caution]:
    width, height = (pixels * spacing for pixels, spacing in zip(photo.size, scale.spacing, strict=True))
    if PLAUSIBLE_SIDES_MM[0] <= min(width, height) and max(width, height) <= PLAUSIBLE_SIDES_MM[1]:
        return []
    sides = " by ".join(f"{side:,.0f}" if side >= 10 else f"{side:.2g}" for side in (width, height))
    message = f"At this scale the photo covers {sides} mm, which no dermoscopic photo does. Check the scale."
    return [caution("implausible_scale", message)]


def choose_scale(photo: Photo, options: ScaleOptions) -> tuple[Scale | None, list[Caution]]:
    """The request's scale, the DICOM file's or else the ruler's, with what a person should know of it or its lack."""
    warnings = [caution("uncalibrated_spacing", photo.uncalibrated)] if photo.uncalibrated else []
    if options.mm_per_pixel:
        scale = Scale(
            "request", (options.mm_per_pixel, options.mm_per_pixel_y or options.mm_per_pixel * photo.pixel_aspect)
        )
    elif photo.spacing:
        scale = Scale("dicom", photo.spacing)
    elif not options.scale:
        return None, warnings
    elif isinstance(reading := read_ruler(photo), Scale):
        scale = reading
    else:
        return None, [caution("no_scale", f"{_DOUBTS[reading]}, so there are no millimetres."), *warnings]
    return scale, _implausible(photo, scale)
