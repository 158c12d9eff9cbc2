"""Moving a border so that it passes through points that a person put on the true one.

The border is the zero line of a field that joins the model's logits with the distance from its border. The field's
error is taken as a Gaussian process, whose mean given the points is subtracted. So a point moves the border most
near itself and in its own direction from the centre, and the border follows the model's map on its way.
"""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from lesionseg.analysis.regions import probabilities, select_region
from lesionseg.imaging.arrays import Floats, Mask, Ring, Size
from lesionseg.imaging.resizing import resized
from lesionseg.imaging.rings import following, rings_of_map, signed_area
from lesionseg.methods.cards import Correction, Postprocessing

CLICK_VARIANCE = 1e-3  # against the error's variance of about 1; it keeps close points from making the field swing
MIN_RADIUS_PX = 2.0  # of the map
FRAME_MARGIN_PX = 3  # of the map
PULL_REACH = 2.0  # along the border, in lengths of the pull
_ONE_REGION = Postprocessing(min_region_share=0)


def _signed_distance(mask: Mask, steps: Floats) -> Floats:
    """Positive inside. `steps` is the size of a pixel, which a stretched map makes unequal."""
    even = resized(mask * np.uint8(255), tuple(np.rint(np.multiply(mask.shape[::-1], steps)).astype(int))) > 127
    inside, outside = (cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 5) for side in (even, ~even))
    limit = max(even.shape)
    distance = np.where(even, np.minimum(inside, limit) - 0.5, 0.5 - np.minimum(outside, limit))
    return np.asarray(cv2.resize(distance, mask.shape[::-1]))


def _first_guess(margin: Floats, places: Floats, x: Floats, y: Floats) -> Floats:
    """With no lesion to start from: the signed distance of a circle, about the map's peak if there is one point."""
    centre = places.mean(axis=0)
    if len(places) == 1:
        row, column = np.unravel_index(margin.argmax(), margin.shape)
        centre = np.array([x[0, column], y[row, 0]] if np.ptp(margin) else [x.mean(), y.mean()])
    radius = max(MIN_RADIUS_PX, np.hypot(*(places - centre).T).mean())
    return np.asarray(radius - np.hypot(x - centre[0], y - centre[1]))


def corrected_field(margin: Floats, mask: Mask, points: Floats, size: Size, plan: Correction) -> Floats:
    """A map that is positive on the lesion and zero at the points. `margin` is the logits less the threshold's."""
    scale = np.divide(size, mask.shape[::-1])
    steps = scale / scale.min()
    y, x = (
        (np.arange(count, dtype=np.float32) + 0.5) * float(step)
        for count, step in zip(mask.shape, steps[::-1], strict=True)
    )
    x, y, places = x[None], y[:, None], points / scale.min()

    def at_points(plane: Floats) -> Floats:
        return np.asarray(map_coordinates(plane, (points / scale - 0.5).T[::-1], order=1, mode="nearest"))

    distance = _signed_distance(mask, steps) if mask.any() else _first_guess(margin, places, x, y)
    rows, columns = np.nonzero(distance >= min(0, distance.max()))
    radius = max(MIN_RADIUS_PX, float(np.sqrt(len(rows) * steps.prod() / np.pi)))
    centre = np.array([x[0, columns].mean(), y[rows, 0].mean()], np.float32)
    # Where the frame cuts the lesion, a point on the frame is on the border already.
    on_frame = np.minimum(points, size - points).min(axis=1) < FRAME_MARGIN_PX * scale.min()
    moving = ~(on_frame & (at_points(distance) > 0))
    points, places = points[moving], places[moving]
    radius += plan.reach_gain * float(np.abs(at_points(distance)).max(initial=0))
    field = plan.distance_weight / radius * distance
    if mask.any():  # what was filled in or left out keeps its side
        agreed = np.where((margin > 0) == mask, margin, 0)
        field += plan.logit_weight * agreed.clip(-plan.logit_limit, plan.logit_limit)
    if not len(points):
        return np.asarray(field, np.float32)
    length = np.hypot(x - centre[0], y - centre[1]) + 1e-3
    outward = (x - centre[0]) / length, (y - centre[1]) / length

    def gaussian(place: list[float], radii: float) -> Floats:
        across, down = (
            np.exp(-0.5 * ((axis - at) / (radii * radius)) ** 2) for axis, at in zip((x, y), place, strict=True)
        )
        return np.asarray(across * down)

    errors, kernels = at_points(field), []
    agreement = float(errors.mean() ** 2 / (np.mean(errors**2) + 1e-9)) ** 4
    everywhere = plan.everywhere + plan.agreeing * agreement * max(0, len(points) - 3)
    for place, way in zip(places.tolist(), np.transpose([at_points(plane) for plane in outward]).tolist(), strict=True):
        sector = np.exp((outward[0] * way[0] + outward[1] * way[1] - 1) / plan.sector_radians**2)
        around = plan.near * gaussian(place, plan.near_radii) + plan.far * gaussian(place, plan.far_radii)
        kernels.append(everywhere + plan.sector * sector + around)
    covariance = np.array([at_points(kernel) for kernel in kernels]) + CLICK_VARIANCE * np.eye(len(points))
    weights = np.linalg.solve(covariance.T, errors)
    return np.asarray(field - np.tensordot(weights, kernels, 1), np.float32)


def _pulled(ring: Ring, point: Floats, fixed: Floats, least_px: float) -> Ring:
    """The ring with its nearest stretch drawn to the point, leaving the `fixed` points of it where they are."""
    edges = following(ring) - ring
    along = np.clip(((point - ring) * edges).sum(axis=1) / np.maximum((edges**2).sum(axis=1), 1e-9), 0, 1)
    feet = ring + along[:, None] * edges
    nearest = int(np.hypot(*(feet - point).T).argmin())
    ring = np.concatenate([feet[nearest : nearest + 1], np.roll(ring, -nearest - 1, axis=0)])
    pull = point - ring[0]
    onward = np.concatenate([[0], np.hypot(*(following(ring) - ring).T).cumsum()])
    onward, back = onward[:-1], onward[-1] - onward[:-1]
    reach = min(PULL_REACH * float(np.hypot(*pull)) + least_px, back[0] / 3)
    held = (ring[:, None] == fixed).all(axis=2).any(axis=1)
    weight = np.zeros(len(ring))
    for way in (onward, back):
        limit = min([reach, *way[held & (way > 0)]])
        weight = np.maximum(weight, np.cos(np.pi / 2 * np.minimum(way / max(limit, 1e-9), 1)) ** 2)
    moved = ring + (weight * ~held)[:, None] * pull
    moved[0] = point
    return np.asarray(moved)


def ring_through(field: Floats, mask: Mask, points: Floats, size: Size, visible: Mask | None) -> Ring:
    """One ring through every point: the field's zero line, drawn to any point that it misses."""
    values = probabilities(field.clip(-8, 8) / 4)
    region = select_region(values, 0.5, _ONE_REGION, visible, mask if (mask & (field > 0)).any() else None)
    step = size[0] / field.shape[1]
    if rings := rings_of_map(region.values, 0.5, size):
        ring = max(rings, key=lambda ring: abs(signed_area(ring)))
    else:
        turn = np.linspace(0, 2 * np.pi, 32, endpoint=False)
        ring = points.mean(axis=0) + MIN_RADIUS_PX * step * np.column_stack([np.cos(turn), np.sin(turn)])
    for done, point in enumerate(points):
        ring = _pulled(ring, point, points[:done], 3 * step)
    return np.asarray(ring.clip(0, size).round(2))
