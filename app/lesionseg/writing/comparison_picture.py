"""Both photos side by side, turned and magnified alike, each with both borders."""

import cv2
import numpy as np

from lesionseg.analysis.change.outcome import Comparison
from lesionseg.analysis.change.transforms import Transform, corners, moved, similarity, size_of, stretch, warped
from lesionseg.analysis.finding import Finding
from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Floats, Pixels
from lesionseg.writing.comparison import ComparisonReply, headline
from lesionseg.writing.drawing import AMBER, GREEN, WHITE, captioned, draw_label, draw_rings, draw_scale_bar
from lesionseg.writing.jpeg import picture_jpeg
from lesionseg.writing.png import picture_png

PANEL_PX = (720, 600)
SOURCE_PX = 2048
FIELD_LESIONS = 1.4  # the panel, in widths or heights of the two borders together
LIGHT_BLUE = (108, 196, 255)
_GAP_PX = 8


def _square_pixels(finding: Finding) -> Transform:
    across, down = finding.scale.spacing if finding.scale else (1, 1)
    return np.diag([1, down / across, 1])


def _fitting(points: Floats, spare: float) -> Transform:
    low, high = points.min(axis=0), points.max(axis=0)
    return similarity(min(PANEL_PX / (spare * (high - low))), (low + high) / 2, np.divide(PANEL_PX, 2))


def _placings(comparison: Comparison) -> list[Transform]:
    """From each photo to its panel. Photos that are not aligned are each shown whole."""
    findings = (comparison.before, comparison.after)
    if comparison.transform is None:
        return [_fitting(moved(corners(f.photo.size), _square_pixels(f)), 1) @ _square_pixels(f) for f in findings]
    upright = _square_pixels(comparison.after)
    placings = [upright @ comparison.transform, upright]
    rings = [moved(ring, to) for found, to in zip(findings, placings, strict=True) for ring in found.border.rings]
    whole = moved(corners(comparison.after.photo.size), upright)
    frame = _fitting(np.concatenate(rings), FIELD_LESIONS) if rings else _fitting(whole, 1)
    return [frame @ placing for placing in placings]


def comparison_picture(comparison: Comparison) -> Pixels:
    sides = list(zip((comparison.before, comparison.after), _placings(comparison), (LIGHT_BLUE, GREEN), strict=True))
    panels = []
    for (finding, placing, colour), name in zip(sides, ("Before", "After"), strict=True):
        pixels = finding.photo.larger(SOURCE_PX)
        panel = warped(pixels, placing @ stretch(size_of(pixels), finding.photo.size), PANEL_PX)
        for other, other_placing, other_colour in sides:
            if other is not finding and comparison.transform is not None:
                draw_rings(panel, [moved(ring, other_placing) for ring in other.border.rings], other_colour, 1)
        draw_rings(panel, [moved(ring, placing) for ring in finding.border.rings], colour, 2)
        draw_label(panel, name, np.zeros(2), colour)
        if finding.scale:
            draw_scale_bar(panel, finding.scale.spacing[0] / float(np.hypot(*placing[:2, 0])))
        panels.append(panel)
    pair = np.hstack([cv2.copyMakeBorder(panels[0], 0, 0, 0, _GAP_PX, cv2.BORDER_CONSTANT), panels[1]])
    warnings = [(warning.message, AMBER) for warning in comparison.warnings]
    return captioned(pair, [(headline(comparison), WHITE), *warnings, ("This is not a diagnosis.", WHITE)])


def encode_comparison(comparison: Comparison, format: str) -> bytes:
    if format == "json":
        return ComparisonReply.of(comparison).json()
    if format not in ("overlay", "overlay-jpeg"):
        raise LesionsegError("bad_parameter", "A comparison's format is json, overlay or overlay-jpeg.")
    return (picture_png if format == "overlay" else picture_jpeg)(comparison_picture(comparison))
