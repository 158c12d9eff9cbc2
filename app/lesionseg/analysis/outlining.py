"""From a photo and a model to a border: in a style, at a place, and through points."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.special import logit

from lesionseg.analysis.cutting import Cut, cut
from lesionseg.analysis.finding import OtherLesion
from lesionseg.analysis.points import corrected_field, ring_through
from lesionseg.analysis.regions import Region
from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Box, Floats, Mask, Ring, Size
from lesionseg.imaging.border import Border
from lesionseg.imaging.rings import rings_of_map
from lesionseg.methods.models import Model
from lesionseg.methods.prediction import Prediction
from lesionseg.options import Options, Point
from lesionseg.reading import Photo

AT_TOLERANCE_SHARE = 0.015  # of the view's width: a place this near a lesion is on it
ZOOMED_LESION_SHARE = 0.25  # of a zoomed view's width
MAX_ZOOM = 8
SEARCH_ZOOMS = (2, 4, 8)


@dataclass(frozen=True)
class View:
    """A model's look at the whole photo, or at a box of it."""

    photo: Photo
    box: Box
    prediction: Prediction
    cut: Cut

    def placed(self, rings: list[Ring]) -> list[Ring]:
        return [(ring + self.box[:2]).round(2) for ring in rings]

    def rings(self, region: Region) -> list[Ring]:
        return self.placed(rings_of_map(region.values, self.cut.level, self.photo.size))

    def place_of(self, region: Region) -> Point:
        """The point that lies deepest in the region."""
        depth = cv2.distanceTransform(np.pad(region.mask, 1).view(np.uint8), cv2.DIST_L2, 3)
        x, y = (np.array(cv2.minMaxLoc(depth)[3]) - 0.5) * self.photo.size / self.prediction.size + self.box[:2]
        return round(float(x), 1), round(float(y), 1)

    def extent(self, region: Region) -> Floats:
        """The corners of the region's box, in the whole photo."""
        left, top, width, height = cv2.boundingRect(region.mask.view(np.uint8))
        corners = np.array([[left, top], [left + width, top + height]])
        return np.asarray(corners * self.photo.size / self.prediction.size + self.box[:2])


@dataclass(frozen=True)
class Outline:
    border: Border
    others: tuple[OtherLesion, ...]
    whole: View
    view: View  # the one that gave the border


def check_places(photo: Photo, options: Options) -> None:
    for name, places in (("points", options.points), ("at", [options.at] if options.at else [])):
        for x, y in places:
            if not (0 <= x <= photo.size[0] and 0 <= y <= photo.size[1]):
                message = f"{name}: {x:g},{y:g} lies outside the photo of {photo.size[0]} x {photo.size[1]} pixels."
                raise LesionsegError("bad_parameter", message)


def _seed(place: Point, box: Box, size: Size) -> Mask:
    """The place as a disc on a map of the box."""
    x, y = np.subtract(place, box[:2]) / box[2:] * size
    rows, columns = np.ogrid[: size[1], : size[0]]
    return np.asarray(np.hypot(columns + 0.5 - x, rows + 0.5 - y) <= max(1, AT_TOLERANCE_SHARE * max(size)))


def _view(photo: Photo, box: Box, prediction: Prediction, model: Model, options: Options, at: Point | None) -> View:
    card, seed = model.card, _seed(at, box, prediction.size) if at else None
    found = cut(prediction, card, options.style or card.style, options.threshold or card.threshold, photo.visible, seed)
    return View(photo, box, prediction, found)


def _box_around(places: Floats, zoom: float, size: Size) -> Box:
    """A box of the photo's shape about the places, inside the photo."""
    sides = np.ceil(np.divide(size, np.clip(zoom, 1, MAX_ZOOM)))
    corner = np.clip(np.rint((places.min(axis=0) + places.max(axis=0) - sides) / 2), 0, size - sides)
    return int(corner[0]), int(corner[1]), int(sides[0]), int(sides[1])


def _boxes(whole: View, at: Point, zoom_below_share: float) -> Iterator[Box]:
    """Where to look closer: around the lesion at the place if it is tiny, or around the place if none was found."""
    size, balanced, seed = whole.photo.size, whole.cut.balanced, _seed(at, whole.box, whole.prediction.size)
    known = next((region for region in (balanced, *balanced.others) if region.mask[seed].any()), None)
    if known is None:
        yield from (_box_around(np.array([at]), zoom, size) for zoom in SEARCH_ZOOMS)
        return
    extent = whole.extent(known)
    share = float(np.ptp(extent, axis=0).max()) / max(size)
    if known is not balanced:
        yield _box_around(extent, max(2 * ZOOMED_LESION_SHARE / share, 1.5), size)
    if share < zoom_below_share:
        yield _box_around(extent, ZOOMED_LESION_SHARE / share, size)


def _is_whole_in(view: View, size: Size) -> bool:
    """Whether a lesion was found, and only the photo's own edges cut it."""
    mask, (left, top, width, height) = view.cut.balanced.mask, view.box
    sides = (
        (left, mask[:, 0]),
        (top, mask[0]),
        (size[0] - left - width, mask[:, -1]),
        (size[1] - top - height, mask[-1]),
    )
    return bool(mask.any()) and not any(beyond and side.any() for beyond, side in sides)


def _view_at(whole: View, at: Point, model: Model, options: Options) -> View:
    photo, steps = whole.photo, model.card.postprocessing
    for box in _boxes(whole, at, steps.zoom_below_share):
        part = photo.cropped(box, model.card.working_px)
        view = _view(part, box, model.predict(part.pixels), model, options, at)
        if _is_whole_in(view, photo.size) and view.cut.lesion_map[view.cut.balanced.mask].max() >= steps.min_peak:
            return view
    if not whole.cut.region.mask.any() and (others := whole.prediction.others) is not None:
        # The method may have seen it, though a closer look lost it.
        seen = replace(whole.prediction, heads=dict.fromkeys(whole.prediction.heads, others), others=None)
        return _view(photo, whole.box, seen, model, options, at)
    return whole


def _through_points(view: View, whole: View, points: Floats, model: Model) -> list[Ring]:
    inside = points - view.box[:2]
    if not ((inside >= 0) & (inside <= view.photo.size)).all():  # the lesion is larger than the zoomed view
        view, inside = whole, points
    photo, mask = view.photo, view.cut.region.mask
    margin = view.cut.logits - float(logit(view.cut.level))
    field = corrected_field(margin, mask, inside, photo.size, model.card.correction)
    return view.placed([ring_through(field, mask, inside, photo.size, photo.visible)])


def outline(photo: Photo, prediction: Prediction, model: Model, options: Options) -> Outline:
    """`prediction` is the model's for the whole photo. The model is run again only to zoom in."""
    whole = _view(photo, (0, 0, *photo.size), prediction, model, options, options.at)
    view = _view_at(whole, options.at, model, options) if options.at else whole
    if options.points:
        points = np.array(list(dict.fromkeys(options.points)))
        border = Border.of_outlines([ring.tolist() for ring in _through_points(view, whole, points, model)], photo.size)
    else:
        border = Border.of_rings(view.rings(view.cut.region), photo.size)
    regions = whole.cut.balanced.others
    if options.at:
        strongest = _view(photo, whole.box, prediction, model, options, None).cut.balanced
        regions = [region for region in (strongest, *strongest.others) if region.mask.any()]
    others = []
    for region in regions:
        x, y = at = whole.place_of(region)
        runs = border.runs
        if not ((runs.rows == int(y)) & (runs.starts <= x) & (x < runs.stops)).any():
            others.append(OtherLesion(at, Border.of_rings(whole.rings(region), photo.size)))
    return Outline(border, tuple(others), whole, view)
