import json

import cv2
import numpy as np
import pytest

import lesionseg
from lesionseg.cli import main
from lesionseg.evaluation.tuning import THRESHOLDS, best_setting, cross_validated
from tests.support import write_dataset


def redrawn(folder, change):
    data = write_dataset(folder / "data", 6)
    for path in data.glob("*_segmentation.png"):
        cv2.imwrite(str(path), change(cv2.imread(str(path), 0)))
    return data


def tune(data, out):
    return main(["tune", str(data), "--out", str(out)])


@pytest.mark.parametrize(("change", "style"), [(cv2.erode, "tight"), (cv2.dilate, "wide")])
def test_a_tuned_model_draws_as_the_clinic_does(tmp_path, capsys, change, style):
    data = redrawn(tmp_path, lambda mask: change(mask, np.ones((21, 21))))
    assert tune(data, tmp_path / "clinic") == 0 and "Cross-validated" in capsys.readouterr().out
    shipped, own = (lesionseg.segment(data / "photo0.jpg", model=model) for model in ("default", tmp_path / "clinic"))
    assert (own.style, own.model.name) == (style, "clinic") and own.model.sha256 != shipped.model.sha256
    assert (own.measurements.area_px < shipped.measurements.area_px) == (style == "tight")
    scores = json.loads((tmp_path / "clinic/model.json").read_text())["scores"]
    assert list(scores) == ["tuning"] and 0.3 < scores["tuning"]["cross_validated_jaccard"] < 1
    assert tune(data, tmp_path / "clinic") == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [(np.zeros_like, "empty"), (lambda mask: cv2.circle(np.zeros_like(mask), (25, 25), 15, 255, -1), "0.000")],
)
def test_no_model_is_written_for_masks_that_it_cannot_fit(tmp_path, capsys, change, cause):
    assert tune(redrawn(tmp_path, change), tmp_path / "clinic") == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "clinic").exists()


def test_cross_validation_does_not_reward_a_setting_that_fits_one_photo():
    class Photo:
        def __init__(self, group):
            self.group = str(group)

    jaccard = np.full((5, 3, len(THRESHOLDS)), 0.7)
    for photo in range(5):
        jaccard[photo, 0, photo] = 1
    assert jaccard[:, *best_setting(jaccard)].mean() == pytest.approx(0.76)
    assert cross_validated([Photo(number) for number in range(5)], jaccard).mean() == pytest.approx(0.7)
