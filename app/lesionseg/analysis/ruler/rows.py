"""Rows of evenly spaced, parallel strokes: where a ruler may be."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

import numpy as np

from lesionseg.analysis.ruler.lines import fitted_line
from lesionseg.analysis.ruler.strokes import Strokes
from lesionseg.imaging.arrays import Floats

MAX_TILT_DEGREES = 10  # between two strokes of a row
MAX_DRIFT = 0.06  # of a row's course from the perpendicular to one of its strokes
MIN_LENGTH_SHARE = 0.55  # so that a comb's long teeth overlook its fine ones
MAX_STRENGTH_RATIO = 2.5
MIN_PITCH_PX = 5
MAX_PITCH_SHARE = 0.2  # of the picture's longer side
REACH_PITCHES = 6
SLACK_PITCHES = 0.07
MIN_STROKES = 4
MIN_SCORE = 5  # a point for each stroke and each two in succession, less a half for each stroke out of step
COMPARED, NEIGHBOURS, PARTNERS = 96, 20, 7  # for each stroke; they bound the work on a coat of hair


@dataclass(frozen=True)
class Row:
    centre: complex  # of a stroke near its middle
    direction: complex  # of length 1, along the row
    pitch: float
    stroke_length: float
    reduction: int = 1  # of the picture that it was found in, which says how thick its strokes can be

    def enlarged(self, factor: int) -> Row:
        centre = (self.centre + 0.5 + 0.5j) * factor - 0.5 - 0.5j
        return Row(centre, self.direction, self.pitch * factor, self.stroke_length * factor, factor)


def _neighbours(strokes: Strokes) -> tuple[Floats, Floats]:
    """For each stroke that has enough beside it: the nearest of them, itself first, and their signed distances."""
    centres, normals = strokes.centres.astype(np.complex64), strokes.normals.astype(np.complex64)
    lengths, strengths = strokes.lengths.astype(np.float32), np.log(strokes.strengths, dtype=np.float32)
    count = min(len(centres), COMPARED)
    others = (np.arange(len(centres))[:, None] + np.arange(count) - count // 2) % len(centres)
    offsets = (centres[others] - centres[:, None]) * normals.conj()[:, None]
    beside = np.abs(offsets.imag) < (lengths[others] + lengths[:, None]) / 2 + MAX_DRIFT * np.abs(offsets.real)
    beside &= np.abs((normals[others] * normals.conj()[:, None]).imag) < np.sin(np.radians(MAX_TILT_DEGREES))
    beside &= np.abs(strengths[others] - strengths[:, None]) < np.log(MAX_STRENGTH_RATIO)
    beside &= lengths[others] > MIN_LENGTH_SHARE * lengths[:, None]
    seeds = beside.sum(axis=1) >= MIN_STROKES
    along = np.where(beside[seeds], offsets.real[seeds], np.float32(1e6))
    nearest = np.arange(len(along))[:, None], np.argsort(np.abs(along), axis=1)[:, :NEIGHBOURS]
    return others[seeds][nearest], along[nearest]


def _row(strokes: Strokes, members: Floats, slots: Floats) -> Row:
    normals, centres = strokes.normals[members], strokes.centres[members]
    direction = np.sqrt(normals**2 @ (strokes.lengths[members] * strokes.strengths[members]))
    direction *= np.sign((direction / normals[0]).real) / abs(direction)
    local = (centres - centres[0]) / direction
    pitch, start = fitted_line(slots, local.real)
    middle = start + pitch * round(slots.mean()) + 1j * median(local.imag)
    return Row(complex(centres[0] + middle * direction), complex(direction), pitch, median(strokes.lengths[members]))


def rows_of(strokes: Strokes, longer_side: int, max_length_pitches: float) -> Iterator[Row]:
    """The likeliest first. Each two strokes that stand side by side propose a pitch, and their neighbours vote."""
    if len(strokes.centres) < MIN_STROKES:
        return
    neighbours, along = _neighbours(strokes)
    pitches = np.abs(along[:, :PARTNERS])
    least = np.maximum(MIN_PITCH_PX, strokes.lengths[neighbours[:, :1]] / max_length_pitches)
    seed, partner = np.nonzero((pitches >= least) & (pitches <= MAX_PITCH_SHARE * longer_side))
    places = along[seed] / pitches[seed, partner, None]
    slots = np.rint(places)
    near = np.abs(slots) <= REACH_PITCHES
    votes = near & (np.abs(places - slots) < SLACK_PITCHES * (1 + 0.15 * np.abs(slots)))
    filled = np.bitwise_or.reduce(votes << np.where(votes, slots + REACH_PITCHES, 0).astype(np.uint16), axis=1)
    counts = np.bitwise_count(filled)
    scores = counts + np.bitwise_count(filled & filled >> 1) - 0.5 * (near & ~votes).sum(axis=1)
    scores *= (counts >= MIN_STROKES) & (scores >= MIN_SCORE)
    scores *= strokes.strengths[neighbours[seed, 0]] ** 0.25
    while scores.any():
        best = scores.argmax()
        members = neighbours[seed[best], votes[best]]
        yield (row := _row(strokes, members, slots[best, votes[best]]))
        offsets = (strokes.centres[neighbours[seed, 0]] - row.centre) / row.direction
        on_row = np.abs(offsets.imag) < row.stroke_length + MAX_DRIFT * np.abs(offsets.real)
        scores[on_row & (np.abs(pitches[seed, partner] / row.pitch - 1) < 0.2)] = 0
        scores[(neighbours[seed, :1] == members).any(axis=1)] = 0
