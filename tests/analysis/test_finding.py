import json
import pickle

import numpy as np
import pytest

import lesionseg
from lesionseg.options import Options
from tests.support import jpeg

PHOTO = jpeg()
ORIGIN = {"method": "clustering", "style": "tight", "confidence": 0.4, "warnings": ["low_confidence", "blurred"]}


@pytest.fixture(scope="module")
def result():
    return lesionseg.segment(PHOTO, "clustering", mm_per_pixel=0.02)


def test_a_reply_read_back_from_its_json_gives_its_mask(result):
    read = lesionseg.Result.model_validate_json(lesionseg.export(result, "json"))
    assert read == result == lesionseg.Result.model_validate(result.model_dump())
    assert read.mask.any() and np.array_equal(read.mask, result.mask)
    assert result.model_dump(mode="json") == json.loads(result.model_dump_json())
    assert "finding" not in result.model_dump() and result.scale.source == "request"


def test_a_pickled_result_is_whole(result):
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result and lesionseg.export(copy, "overlay") == lesionseg.export(result, "overlay")


@pytest.mark.parametrize(
    ("provenance", "confidence", "doubted"),
    [("automatic", 0.4, True), ("checked", 0.4, False), ("corrected", None, False)],
)
def test_a_models_doubts_end_when_a_person_has_looked(result, provenance, confidence, doubted):
    measured = lesionseg.measure(PHOTO, outlines=result.outlines, provenance=provenance, **ORIGIN)
    assert (measured.provenance, measured.model, measured.style) == (provenance, result.model, "tight")
    assert (measured.confidence, measured.needs_review) == (confidence, doubted)
    assert [warning.code for warning in measured.warnings] == ["low_confidence"] * doubted


def test_a_checked_border_never_needs_review():
    empty = np.zeros((480, 640), bool)
    assert lesionseg.measure(PHOTO, empty).needs_review
    assert not lesionseg.measure(PHOTO, empty, provenance="checked", method="clustering").needs_review


def test_a_sent_border_gets_the_warnings_that_hold_for_it():
    measured = lesionseg.measure(PHOTO, outlines=[[(0, 0), (60, 0), (60, 40), (0, 40)]])
    assert "touches_edge" in [warning.code for warning in measured.warnings]
    assert (measured.provenance, measured.model, measured.needs_review) == ("drawn", None, False)


def test_a_border_may_outlive_its_model(result):
    named = {"outlines": result.outlines, "provenance": "corrected", "model": "retired"}
    assert lesionseg.measure(PHOTO, model_sha256="0" * 64, **named).model.sha256 == "0" * 64
    with pytest.raises(lesionseg.LesionsegError, match="no such model"):
        lesionseg.measure(PHOTO, **named)
    with pytest.raises(lesionseg.LesionsegError, match="a drawn border has no model"):
        lesionseg.measure(PHOTO, outlines=result.outlines, model="fast")


@pytest.mark.parametrize("points", ["1,2;3.5,4", " 1, 2; 3.5, 4;", [(1, 2), [3.5, 4]], np.array([[1, 2], [3.5, 4]])])
def test_points_are_text_or_pairs(points):
    assert Options.checked(points=points).points == ((1, 2), (3.5, 4))


@pytest.mark.parametrize("points", ["1", "1,2,3", "a,b", "nan,1", "1,1;" * 21, [1, 2]])
def test_bad_points_are_refused(points):
    with pytest.raises(lesionseg.LesionsegError, match="points"):
        Options.checked(points=points)
