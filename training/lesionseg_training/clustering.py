"""A coordinate search for the clustering's constants."""

import numpy as np
from tqdm import tqdm

from lesionseg.analysis.cutting import cut
from lesionseg.errors import LesionsegError
from lesionseg.evaluation.metrics import Overlap
from lesionseg.imaging.arrays import Floats
from lesionseg.imaging.resizing import resized
from lesionseg.methods.clustering_settings import ClusteringSettings
from lesionseg.methods.models import Model, model_of
from lesionseg.reading import read_photo
from lesionseg_training.data.examples import Example

FACTORS = (0.8, 1.25)
MIN_GAIN = 0.002  # in mean Jaccard; a step must also gain twice its standard error, since there are many to try
_LIMITS = {"skin_start_percentile": 99, "rim_start": 0.95, "hull_share": 1, "skin_pull": 1}
_NOT_FOR_BORDERS = {"rival_share", "rival_radius", "min_pigment", "off_centre_doubt"}  # no mask shows what they guard


def searched(examples: list[Example], model: Model) -> Model:
    """Scale one constant at a time and keep what clearly gains, until a whole round keeps nothing."""
    card, photos = model.card, [read_photo(example.pixels).pixels for example in examples]
    if (settings := card.clustering) is None:
        raise LesionsegError("bad_parameter", f"{model.name} has no constants to search for.")

    def with_settings(settings: ClusteringSettings) -> Model:
        return model_of(model.name, card.model_copy(update={"clustering": settings}))

    def scores(settings: ClusteringSettings) -> Floats:
        predictions = map(with_settings(settings).predict, photos)
        masks = (cut(prediction, card, card.style, card.threshold, None).region.mask for prediction in predictions)
        return np.array(
            [
                Overlap.of(mask, resized(e.target, mask.shape[::-1]) > 127).jaccard
                for mask, e in zip(masks, examples, strict=True)
            ]
        )

    names = [name for name, value in settings if isinstance(value, float) and name not in _NOT_FOR_BORDERS]
    best, before = scores(settings), None
    while settings != before:
        before = settings
        for name in tqdm(names, desc=f"Searching from {best.mean():.4f}", unit="constant"):
            for factor in FACTORS:
                value = round(min(getattr(settings, name) * factor, _LIMITS.get(name, np.inf)), 4)
                gains = scores(trial := settings.model_copy(update={name: value})) - best
                if gains.mean() > max(MIN_GAIN, 2 * gains.std() / np.sqrt(len(gains))):
                    tqdm.write(f"{name} {getattr(settings, name)} -> {value}: {gains.mean():+.4f}")
                    settings, best = trial, best + gains
                    break
    return with_settings(settings)
