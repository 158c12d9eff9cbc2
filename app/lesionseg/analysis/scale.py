"""Which scale a photo is measured at."""

from lesionseg.analysis.finding import Scale
from lesionseg.analysis.warnings import Caution, caution
from lesionseg.options import ScaleOptions
from lesionseg.reading import Photo

PLAUSIBLE_WIDTHS_MM = (1, 200)  # a dermatoscope sees 2 to 40 mm, and a close-up without one some more


def choose_scale(photo: Photo, options: ScaleOptions) -> tuple[Scale | None, list[Caution]]:
    """The request's scale, or else the DICOM file's, with what a person should know of it or of its absence."""
    if options.mm_per_pixel:
        scale = Scale("request", (options.mm_per_pixel, options.mm_per_pixel_y or options.mm_per_pixel))
    elif photo.spacing:
        scale = Scale("dicom", photo.spacing)
    else:
        warnings = [caution("uncalibrated_spacing", photo.uncalibrated)] if photo.uncalibrated else []
        return None, warnings + ([caution("no_scale")] if options.scale else [])
    width_mm = max(pixels * spacing for pixels, spacing in zip(photo.size, scale.spacing, strict=True))
    if PLAUSIBLE_WIDTHS_MM[0] <= width_mm <= PLAUSIBLE_WIDTHS_MM[1]:
        return scale, []
    message = f"At this scale the photo is {width_mm:,.4g} mm wide, which no dermoscopic photo is. Check the scale."
    return scale, [caution("implausible_scale", message)]
