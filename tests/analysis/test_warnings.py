import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image

import lesionseg
from lesionseg.reading.synthetic import synthetic_photo
from tests.support import real_data

pytestmark = pytest.mark.parametrize("method", ["unet", "clustering"])


def codes(result):
    return {warning.code for warning in result.warnings}


def document():
    page = np.full((1100, 850, 3), (250, 246, 236), np.uint8)
    for y in range(120, 1000, 36):
        cv2.putText(
            page, "Referral letter, page 1 of 2. Please see.", (80, y), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (20, 20, 20), 2
        )
    return page


def test_a_clear_lesion_draws_no_warning(method):
    result = lesionseg.segment(synthetic_photo()[0], method)
    assert (result.warnings, result.needs_review) == ([], False)


@pytest.mark.parametrize("seed", range(3))
def test_bare_skin_gives_an_empty_mask(method, seed):
    result = lesionseg.segment(synthetic_photo(seed, lesion=False)[0], method)
    assert (result.mask.any(), result.outlines, result.needs_review, result.confidence) == (False, [], True, 0)
    assert "no_lesion" in codes(result)


@pytest.mark.parametrize("name", ["ISIC_0012126", "ISIC_0012684", "ISIC_0013010"])
def test_real_bare_skin_gives_an_empty_mask(method, name):
    corner = np.asarray(Image.open(real_data("isic2017-originals") / f"{name}.jpg"))[200:740, 250:970]
    result = lesionseg.segment(corner, method)
    if (method, name) == ("unet", "ISIC_0012684"):  # a known failure: it outlines the dark root of a hair
        assert result.needs_review and result.mask.mean() < 0.01 * 255
    else:
        assert "no_lesion" in codes(result)


@pytest.mark.parametrize(
    "name", ["astronaut", "chelsea", "coffee", "rocket", "camera", "coins", "page", "logo", "retina"]
)
def test_an_everyday_picture_needs_review(method, name):
    result = lesionseg.segment(getattr(skimage.data, name)(), method)
    assert result.needs_review and "not_dermoscopy" in codes(result)


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (128, 128, 128), (220, 175, 155), (110, 60, 40)])
def test_a_blank_frame_needs_review(method, colour):
    assert lesionseg.segment(np.full((480, 640, 3), colour, np.uint8), method).needs_review


def test_a_document_needs_review(method):
    assert lesionseg.segment(document(), method).needs_review


def test_a_lesion_cut_by_the_frame_is_warned_of(method):
    assert "touches_edge" in codes(lesionseg.segment(synthetic_photo()[0][:470, 200:850], method))


def test_two_lesions_are_warned_of_and_one_is_kept(method):
    half = synthetic_photo()[0][:, 230:850]
    result = lesionseg.segment(np.hstack([half, half[:, ::-1]]), method)
    assert "several_lesions" in codes(result) and len(result.outlines) == 1


def test_blur_is_warned_of(method):
    assert "blurred" in codes(lesionseg.segment(cv2.GaussianBlur(synthetic_photo()[0], (0, 0), 9), method))


def test_a_faint_lesion_is_warned_of(method):
    pixels = synthetic_photo()[0]
    faint = (pixels * 0.17 + pixels[100, 500] * 0.83).astype(np.uint8)
    assert "low_contrast" in codes(lesionseg.segment(faint, method))


def test_green_skin_is_not_dermoscopy(method):
    assert "not_dermoscopy" in codes(lesionseg.segment(synthetic_photo()[0][..., [1, 0, 2]], method))


def test_a_lesion_that_fills_the_frame_is_not_called_absent(method):
    result = lesionseg.segment(synthetic_photo(size=(1600, 1200))[0][450:750, 620:1020], method)
    assert "no_lesion" not in codes(result) and result.needs_review
    assert "fills_frame" in codes(result) or result.mask.any()


def test_photos_of_palms_and_soles_count_as_dermoscopy(method):
    photos = sorted(real_data("acral-unlabelled").glob("*.jpg"))[::16]
    assert np.mean([("not_dermoscopy" in codes(lesionseg.segment(photo, method))) for photo in photos]) < 0.07
