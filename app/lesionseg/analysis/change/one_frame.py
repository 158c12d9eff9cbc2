"""Outlining two aligned photos in one frame and one light, so that only the lesion can move its border."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from lesionseg.analysis.change.likeness import differing_only_where_changed, relit
from lesionseg.analysis.change.transforms import (
    Transform,
    inverse,
    magnification,
    moved,
    similarity,
    size_of,
    stretch,
    warped,
)
from lesionseg.analysis.change.views import View, centre_and_radius
from lesionseg.analysis.finding import Finding
from lesionseg.imaging.arrays import Floats, Mask, Pixels, Ring, Size
from lesionseg.imaging.border import Border
from lesionseg.imaging.rings import rings_of_map
from lesionseg.options import Point

Outliner = Callable[[Pixels, Point | None], Finding]  # outlines the lesion at a place, or else the strongest

FIELD_RADII = 9  # the frame's longer side, where the closer photo shows that much
LEAST_FIELD_SHARE = 0.3  # of the closer photo
FRAME_PX = (160, 384)  # the least and the most, along it
LEAST_SIDE_PX = 96
# A border wavers from one look to the next, so several vote. Each has its share of the frame and its mirroring.
LOOKS = ((1.0, (1, 1)), (0.92, (-1, 1)), (0.84, (1, -1)), (0.96, (-1, -1)), (0.88, (1, 1)))
_VOTE_PX = 640


@dataclass(frozen=True)
class Shot:
    """A photo with what is known of it so far."""

    finding: Finding
    pixels: Pixels  # of any size
    view: View


@dataclass(frozen=True)
class Outlined:
    border: Border  # in the photo's pixels
    typical: Finding  # the look with the median confidence
    areas: Floats  # of each look, in the frame


def _window(size: Size, share: float, centre: Floats) -> Floats:
    """The top left corner of that share of a frame, as near to centred on `centre` as the frame allows."""
    return np.asarray(np.clip(centre - np.multiply(size, share / 2), 0, np.multiply(size, 1 - share)))


def _lesion_meant(masks: list[Mask], leads: list[int]) -> tuple[Mask, Floats]:
    """Both outlines if they overlap, or else the first of the leads' that is in sight; and a point deep inside."""
    shared = masks[0] & masks[1]
    core = next((mask for mask in (shared, *(masks[lead] for lead in leads)) if mask.any()), shared)
    deepest = cv2.minMaxLoc(cv2.distanceTransform(np.pad(core, 1), cv2.DIST_L2, 3))[3]
    return masks[0] | masks[1] if shared.any() else core, np.subtract(deepest, 0.5)


def _voted(picture: Pixels, lesion: Mask, inside: Floats, outline: Outliner) -> tuple[list[Ring], Finding, Floats]:
    """The border that most looks agree on, the typical look, and each look's area."""
    size, (centre, _) = size_of(picture), centre_and_radius(lesion)
    needed = 1.3 * max(np.divide(cv2.boundingRect(lesion)[2:], size))
    fine = round(size[0] * _VOTE_PX / max(size)), round(size[1] * _VOTE_PX / max(size))
    votes, findings, areas = np.zeros(fine[::-1], np.float32), [], []
    for share, mirror in LOOKS:
        share = min(1, max(share, needed))
        mirrored = np.vstack([np.column_stack([np.diag(mirror), np.less(mirror, 0) * size]), [0, 0, 1]])
        look = mirrored @ similarity(1 / share, _window(size, share, centre))
        pixels = warped(picture, look, size, cv2.BORDER_REPLICATE)
        x, y = np.clip(moved(inside, look), 0, np.subtract(size, 1))
        finding = outline(pixels, None)
        if not finding.mask[int(y), int(x)]:
            finding = outline(pixels, (x, y))
        rings = [moved(ring, stretch(size, fine) @ inverse(look)) for ring in finding.border.rings]
        votes += Border.of_rings(rings, fine).runs.drawn() > 0
        findings.append(finding)
        areas.append(finding.border.runs.area * share**2)
    majority = cv2.GaussianBlur((votes > len(LOOKS) / 2).astype(np.float32), (0, 0), 1.5)
    count, labels, stats, _ = cv2.connectedComponentsWithStats((majority > 0.5).view(np.uint8))
    if count > 2 and all(len(finding.border.rings) <= 1 for finding in findings):  # voting left crumbs
        majority[(labels > 0) & (labels != 1 + stats[1:, cv2.CC_STAT_AREA].argmax())] = 0
    typical = sorted(findings, key=lambda finding: finding.confidence or 0)[len(LOOKS) // 2]
    return rings_of_map(majority, 0.5, size), typical, np.array(areas)


def outlined_together(
    before: Shot, after: Shot, transform: Transform, leads: list[int], wanted: list[bool], outline: Outliner
) -> list[Outlined | None]:
    """Each wanted photo's border. Where the two first outlines are of different lesions, `leads` say whose is meant."""
    shots = (before, after)
    onto_after = after.view.from_photo @ transform @ inverse(before.view.from_photo)
    closer = int(magnification(onto_after) * max(before.view.size) > 1.02 * max(after.view.size))
    onto_closer = [onto_after, np.eye(3)] if closer else [np.eye(3), inverse(onto_after)]
    whole = shots[closer].view.size

    masks = [
        (warped(shot.view.lesion, onto, whole) > 127) * np.uint8(255)
        for shot, onto in zip(shots, onto_closer, strict=True)
    ]
    lesion, inside = _lesion_meant(masks, leads)
    if not lesion.any():
        return [None, None]
    centre, radius = centre_and_radius(lesion)
    needed = 1.6 * max(np.divide(cv2.boundingRect(lesion)[2:], whole))
    share = min(1, max(FIELD_RADII * radius / max(whole), needed, LEAST_FIELD_SHARE))
    # No sharper than the coarser photo, or the sharper one would be outlined otherwise.
    longer = np.clip(max(whole) * share / max(map(magnification, onto_closer)), *FRAME_PX)
    longer = max(longer, LEAST_SIDE_PX * max(whole) / min(whole))
    size = round(longer * whole[0] / max(whole)), round(longer * whole[1] / max(whole))
    frame = stretch(whole, size) @ similarity(1 / share, _window(whole, share, centre))

    pictures, seen = [], np.full(size[::-1], 255, np.uint8)
    for shot, onto in zip(shots, onto_closer, strict=True):
        from_pixels = stretch(size_of(shot.pixels), shot.view.size)
        pictures.append(warped(shot.pixels, frame @ onto @ from_pixels, size, cv2.BORDER_REPLICATE))
        seen &= warped(shot.view.usable, frame @ onto, size)
    # Where only the closer photo shows skin, and on its rim, both pictures take its pixels.
    cover = cv2.blur(cv2.erode(seen, np.ones((3, 3), np.uint8)), (3, 3)) / np.float32(255)
    wider = relit(pictures[1 - closer], pictures[closer], seen)
    pictures[1 - closer] = cv2.blendLinear(wider, pictures[closer], cover, 1 - cover)
    lesion = (warped(lesion, frame, size) > 127) * np.uint8(255)
    pictures = differing_only_where_changed(pictures[0], pictures[1], lesion, seen)

    def outlined(index: int) -> Outlined:
        shot = shots[index]
        rings, typical, areas = _voted(pictures[index], lesion, moved(inside, frame), outline)
        back, photo_size = inverse(frame @ onto_closer[index] @ shot.view.from_photo), shot.finding.photo.size
        rings = [np.clip(moved(ring, back), 0, photo_size).round(2) for ring in rings]
        return Outlined(Border.of_rings(rings, photo_size), typical, areas)

    return [outlined(index) if wanted[index] else None for index in (0, 1)]
