"""What differs between two aligned findings, besides the area. docs/compare.md defines each figure."""

import cv2
import numpy as np

from lesionseg.analysis.change import noise
from lesionseg.analysis.change.one_frame import Shot
from lesionseg.analysis.change.outcome import BorderShift, ColourChange, ShapeChange, SizeChange
from lesionseg.analysis.change.transforms import Transform, inverse, magnification, moved, size_of, stretch, warped
from lesionseg.analysis.change.views import View, centre_and_radius
from lesionseg.analysis.finding import Finding
from lesionseg.analysis.shape import lengths
from lesionseg.imaging.arrays import Floats
from lesionseg.imaging.border import Border
from lesionseg.imaging.colour import lab_of

HOURS = 12
SKIN_BAND_RADII = (0.15, 0.6)  # outside both borders
_GRID_RADIUS_PX = 60


def size_change(before: Border, after: Border, before_to_skin: Transform, after_to_skin: Transform) -> SizeChange:
    first = lengths([moved(ring, before_to_skin) for ring in before.rings])
    second = lengths([moved(ring, after_to_skin) for ring in after.rings])
    names = ("max_diameter", "min_diameter", "perimeter")
    return SizeChange(*(round(getattr(second, name) / getattr(first, name) - 1, 4) for name in names))


def shape_change(before: Finding, after: Finding) -> ShapeChange:
    names = ("circularity", "solidity", "asymmetry_major", "asymmetry_minor")
    return ShapeChange(
        *(round(getattr(after.measurements, name) - getattr(before.measurements, name), 4) for name in names)
    )


def on_one_grid(before: View, after: View, transform: Transform) -> tuple[View, View]:
    """Both lesions with some skin around them, upright as in after's photo."""
    onto_after = after.from_photo @ transform @ inverse(before.from_photo)
    radius = max(after.radius, before.radius * magnification(onto_after))
    second = after.around_lesion(_GRID_RADIUS_PX / radius, 4 * _GRID_RADIUS_PX)
    return before.through(second.from_photo @ transform @ inverse(before.from_photo), second.size), second


def colour_change(shots: tuple[Shot, Shot], grid: tuple[View, View]) -> ColourChange | None:
    away = cv2.distanceTransform(~np.maximum(grid[0].lesion, grid[1].lesion), cv2.DIST_L2, 3) / _GRID_RADIUS_PX
    skin = (away > SKIN_BAND_RADII[0]) & (away < SKIN_BAND_RADII[1]) & (grid[0].usable & grid[1].usable > 0)
    if not (skin.any() and all(view.lesion.any() for view in grid)):
        return None
    first, second = (
        warped(shot.pixels, view.from_photo @ stretch(size_of(shot.pixels), shot.finding.photo.size), view.size)
        for shot, view in zip(shots, grid, strict=True)
    )
    gain = (np.median(first[skin], axis=0) + 1) / (np.median(second[skin], axis=0) + 1)
    relit = (second * gain).clip(0, 255).astype(np.float32)
    change = lab_of(relit)[grid[1].lesion > 0].mean(axis=0) - lab_of(first)[grid[0].lesion > 0].mean(axis=0)
    lab_l, lab_a, lab_b, delta_e = (round(float(value), 2) for value in (*change, np.linalg.norm(change)))
    return ColourChange(lab_l, lab_a, lab_b, delta_e, delta_e > noise.COLOUR_DELTA_E)


def border_shifts(
    grid: tuple[View, View], findings: tuple[Finding, Finding], noise_factor: float
) -> tuple[BorderShift, ...]:
    """Each hour's slice of a lesion counts as a slice of a circle of the same area."""
    centre, radius = centre_and_radius(grid[0].lesion)

    def radii(view: View) -> Floats:
        y, x = np.nonzero(view.lesion)
        hours = np.rint(np.arctan2(x + 0.5 - centre[0], centre[1] - y - 0.5) / (2 * np.pi) * HOURS).astype(int)
        return np.sqrt(np.bincount((hours - 1) % HOURS, minlength=HOURS) * HOURS / np.pi)

    shifts, per_pixel = radii(grid[1]) - radii(grid[0]), 1 / magnification(grid[1].from_photo)
    mm_per_pixel = None  # of the grid
    for view, finding in zip(grid, findings, strict=True):
        if finding.scale:
            mm_per_pixel = float(np.sqrt(np.prod(finding.scale.spacing))) / magnification(view.from_photo)
    return tuple(
        BorderShift(
            hour,
            round(shift * per_pixel, 1),
            round(shift * mm_per_pixel, 3) if mm_per_pixel else None,
            abs(shift) > noise.BORDER_RADII * noise_factor * radius,
        )
        for hour, shift in enumerate(shifts.tolist(), 1)
    )
