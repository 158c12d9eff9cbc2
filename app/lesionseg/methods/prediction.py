"""What a method hands on."""

from dataclasses import dataclass, field

from lesionseg.imaging.arrays import Floats, Size

ONLY_HEAD = "lesion"  # of a method that draws in one way
# Features of a network that serving knows by name.
UNLIKE_SKIN = "unlike_skin"  # above -1 for 3% of dermoscopic photos, and above 0 for 0.3%
BARE_SKIN = "bare_skin"  # above 0 where the strongest region is no more than a freckle or a stain


@dataclass(frozen=True)
class Prediction:
    heads: dict[str, Floats]  # lesion logits by name: float32, of one resolution, with the photo's edges
    size: Size  # the resolution at which they are cut
    features: dict[str, float] = field(default_factory=dict)  # the method's own evidence, for confidence and warnings
    others: Floats | None = None  # logits of further lesions, which the method saw and left out of its heads
    boost: float = 0  # lowers the threshold's logit; only models of format 1 ask for it
