"""A finding drawn over its photo."""

import numpy as np

from lesionseg.analysis.finding import Finding
from lesionseg.analysis.shape import lengths
from lesionseg.imaging.arrays import Floats, Pixels
from lesionseg.options import PictureOptions
from lesionseg.writing import wording
from lesionseg.writing.drawing import AMBER, WHITE, YELLOW, Colour, captioned, draw_rings, draw_scale_bar, draw_span


def _draw_diameters(canvas: Pixels, finding: Finding, zoom: Floats) -> None:
    spacing = np.array(finding.scale.spacing if finding.scale else (1, 1))
    on_skin = lengths([ring * spacing for ring in finding.border.rings])
    for name, ends in (("min_diameter", on_skin.min_ends), ("max_diameter", on_skin.max_ends)):
        inner_end_last = ends[np.argsort(-np.abs(ends / spacing / finding.photo.size - 0.5).max(axis=1))]
        draw_span(canvas, inner_end_last / spacing * zoom, wording.size_text(finding, name), label_at_end=True)


def _caption(finding: Finding) -> list[tuple[str, Colour]]:
    lines = [(". ".join(alerts).upper(), AMBER)] if (alerts := wording.alerts(finding)) else []
    if finding.border.rings:
        lines.append((wording.sizes_sentence(finding), WHITE))
    lines += [(text, WHITE) for text in (wording.scale_sentence(finding), *wording.provenance_sentences(finding))]
    lines += [(warning.message, AMBER) for warning in finding.warnings]
    return [*lines, (wording.DOES_NOT_DIAGNOSE, WHITE)]


def overlay(pixels: Pixels, finding: Finding, picture: PictureOptions) -> Pixels:
    """`pixels` is the photo at any size, and is drawn on if it can be written to."""
    canvas, scale = np.require(pixels, requirements=("C", "W")), finding.scale
    zoom = np.divide(canvas.shape[1::-1], finding.photo.size)
    ruler = np.array(scale.ends) * zoom if scale and scale.ends else None
    draw_rings(canvas, [ring * zoom for ring in finding.border.rings])
    if scale and ruler is not None:
        draw_span(canvas, ruler, f"Ruler: {scale.length_mm:g} mm", YELLOW)
    if picture.scale_bar:
        per_pixel, unit = (scale.spacing[0], "mm") if scale else (1, "px")
        on_right = ruler is not None and ruler[:, 0].mean() < canvas.shape[1] / 2
        draw_scale_bar(canvas, per_pixel / zoom[0], unit, on_right)
    if picture.diameter and finding.border.rings:
        _draw_diameters(canvas, finding, zoom)
    return captioned(canvas, _caption(finding)) if picture.caption else canvas
