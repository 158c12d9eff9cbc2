"""What a method hands on."""

from dataclasses import dataclass, field

from lesionseg.imaging.arrays import Floats


@dataclass(frozen=True)
class LesionMap:
    values: Floats  # float32 in 0..1, of any resolution; its edges are the photo's
    signs: dict[str, float] = field(default_factory=dict)  # the method's own evidence, for the confidence
    rivals: int = 0  # other likely lesions that the method saw and left out of the map
