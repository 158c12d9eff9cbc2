import pickle

import cv2
import numpy as np
import pytest

import lesionseg
from lesionseg.analysis.change.transforms import inverse, magnification, moved
from lesionseg.reading import read_photo
from lesionseg.reading.synthetic import synthetic_photo
from tests.change.pairs import ANOTHER, BEFORE, GROWN, RETAKEN, SIZE, SPOTS_OF_SKIN, miss_px, photo, skin
from tests.change.retakes import Skin, dermatoscope, grown, photographed, smoothed, spread, swollen
from tests.page.driver import dicom
from tests.support import decoded, encoded, jaccard, real_data

SMOOTH, SMOOTH_GROWN = photo(plain=True), photo(field_px=1000, degrees=40, growth=1.3, plain=True)


def compare(before, after, **options):
    return lesionseg.compare(before[0], after[0], method="clustering", **options)


def codes(result):
    return {warning.code for warning in result.warnings}


def true_scales(before, after):
    return {
        f"{side}_mm_per_pixel": 0.02 / magnification(taken[1]) for side, taken in (("before", before), ("after", after))
    }


def true_outlines(taken, factor=1):
    ring = cv2.findContours(skin().mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0].reshape(-1, 2)[::8]
    return [moved(skin().centre + (ring - skin().centre) * factor, taken[1]).tolist()]


@pytest.mark.parametrize(
    ("before", "after"),
    [(BEFORE, RETAKEN), (photo(field_px=800), photo(field_px=2400, degrees=250)), (photo(field_px=2000), BEFORE)],
    ids=["turned", "three times wider", "closer"],
)
def test_a_retake_is_aligned_and_shows_no_change(before, after):
    result = compare(before, after)
    assert result.aligned and result.relative_scale == "skin" and miss_px(result.transform, before, after) < 6
    assert result.change == "none_detected" and abs(result.area_change) < 0.08
    assert result.area_change_range[0] < 0 < result.area_change_range[1]
    assert not result.colour_change.beyond_noise and not any(part.beyond_noise for part in result.border_shifts)


def test_one_photo_twice_shows_no_change():
    result = compare(BEFORE, BEFORE)
    assert result.area_change == pytest.approx(0, abs=0.01) and np.allclose(result.transform, np.eye(2, 3), atol=0.2)


def test_even_growth_is_not_taken_for_magnification():
    result = compare(BEFORE, GROWN)
    assert result.change == "larger" and result.area_change == pytest.approx(0.3, abs=0.08)
    assert miss_px(result.transform, BEFORE, GROWN) < 6
    assert (
        result.size_change.max_diameter == pytest.approx(0.14, abs=0.05) and abs(result.shape_change.circularity) < 0.1
    )
    assert compare(GROWN, BEFORE).change == "smaller"


def test_growth_that_pushes_the_skin_aside_is_measured_against_the_farther_skin():
    small = synthetic_photo(0, (400, 400))
    subject = Skin(synthetic_photo(1, (768, 768), lesion=False)[0], np.pad(small[1], 184))
    cover = cv2.GaussianBlur(cv2.dilate(subject.mask, np.ones((25, 25))), (0, 0), 5) / np.float32(255)
    subject.pixels[:] = cv2.blendLinear(
        np.pad(small[0], ((184,), (184,), (0,)), "edge"), subject.pixels, cover, 1 - cover
    )
    result = compare(photographed(subject, 1, 600), photographed(swollen(subject, 1.3), 2, 640, 20))
    assert result.area_change == pytest.approx(0.3, abs=0.08)


def test_growth_of_the_outer_part_alone_is_found():
    result = compare(BEFORE, photographed(spread(skin(), 1.3), 7, 1000, 40))
    assert result.change == "larger" and result.area_change == pytest.approx(0.3, abs=0.08)


def test_a_lesion_of_more_than_twice_the_area_is_measured():
    result = compare(photo(field_px=1100), photo(field_px=1200, degrees=15, growth=2.2))
    assert result.area_change == pytest.approx(1.2, abs=0.2)


def test_growth_is_found_where_the_camera_has_not_moved():
    result = compare((skin().pixels,), (spread(skin(), 1.3).pixels,))
    assert result.area_change == pytest.approx(0.3, abs=0.08)


def test_growth_to_one_side_is_placed_on_the_clock():
    result = compare(BEFORE, photo(field_px=1000, degrees=90, growth=1.3, towards=0))
    shifts = {part.hour: part for part in result.border_shifts}
    assert result.change == "larger" and shifts[6].beyond_noise and shifts[6].shift_px > 0
    assert not shifts[12].beyond_noise and shifts[6].shift_mm is None


@pytest.mark.parametrize("other", [ANOTHER, photo(seed=5, plain=True)], ids=["textured skin", "only the lens's marks"])
def test_different_lesions_through_one_dermatoscope_are_not_aligned(other):
    result = compare(SMOOTH, other, mm_per_pixel=0.02)
    assert (result.aligned, result.transform, result.area_change, result.change) == (False, None, None, "unknown")
    assert result.needs_review and "may not be the same lesion" in result.warnings[0].message
    assert result.after == lesionseg.segment(other[0], method="clustering", mm_per_pixel=0.02)


@pytest.mark.parametrize("specks", [150, 600])
def test_a_very_dusty_lens_does_not_align_different_lesions(specks):
    lens = dermatoscope(1, SIZE, specks)
    before, after = (photographed(smoothed(skin(seed), 0), seed, 1200, lens=lens) for seed in (1, 2))
    assert not compare(before, after).aligned


def test_without_texture_on_the_skin_the_change_is_unknown_until_millimetres_are_given():
    result = compare(SMOOTH, SMOOTH_GROWN)
    assert result.aligned and (result.change, result.area_change) == ("unknown", None)
    assert "scale_unknown" in codes(result) and result.shape_change and not result.size_change

    result = compare(SMOOTH, SMOOTH_GROWN, **true_scales(SMOOTH, SMOOTH_GROWN))
    assert result.relative_scale == "millimetres" and result.change == "larger"
    areas = result.before.measurements.area_mm2, result.after.measurements.area_mm2
    assert result.area_change == pytest.approx(areas[1] / areas[0] - 1, abs=1e-3)
    assert magnification(np.array(result.transform)) == pytest.approx(0.9, abs=0.01)


def test_faint_skin_that_matches_at_one_magnification_only_gives_the_scale():
    faded = np.rint(0.15 * skin().pixels + 0.85 * np.array([215, 172, 155])).astype(np.uint8)
    subject = Skin(np.where(skin().mask[..., None], skin().pixels, faded), skin().mask)
    result = compare(photographed(subject, 3, 900), photographed(grown(subject, 1.3, None), 4, 1000, 40))
    assert (result.change, result.relative_scale) == ("larger", "skin")
    assert result.area_change_range[0] < 0.3 < result.area_change_range[1]


def test_a_margin_that_grew_with_the_lesion_does_not_outvote_the_skin():
    file = real_data("isic2017-originals") / "ISIC_0000185.jpg"
    pixels, mask = read_photo(file).larger(1024), cv2.imread(file.with_name(f"{file.stem}_segmentation.png"), 0)
    subject = smoothed(Skin(pixels, cv2.resize(mask, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST)), 0.4)
    result = lesionseg.compare(photographed(subject, 7, 1300)[0], photographed(swollen(subject, 1.3), 8, 2800, 40)[0])
    assert result.change == "larger"


def test_a_scale_that_the_skin_contradicts_calls_no_change():
    result = compare(BEFORE, RETAKEN, mm_per_pixel=0.02)
    assert result.change == "unknown" and "scales_disagree" in codes(result) and result.needs_review


def test_pixels_that_are_not_square_are_measured_on_the_skin():
    squeezed = encoded(cv2.resize(decoded(RETAKEN[0]), (640, 320), interpolation=cv2.INTER_AREA))
    scales = true_scales(BEFORE, RETAKEN)
    result = compare(BEFORE, (squeezed,), **scales, after_mm_per_pixel_y=1.5 * scales["after_mm_per_pixel"])
    assert result.change == "none_detected" and abs(result.size_change.min_diameter) < 0.06


@pytest.mark.parametrize(
    "cut", [photo(aside=(0, 0.35)), photo(field_px=1500, aside=(0.42, 0))], ids=["below", "beside"]
)
def test_a_lesion_that_the_frame_cuts_has_an_unknown_change(cut):
    for result in (compare(BEFORE, cut), compare(cut, BEFORE)):
        assert result.aligned and (result.change, result.area_change) == ("unknown", None)
        assert "lesion_cut_off" in codes(result)


def test_a_lesion_that_the_rim_cuts_has_an_unknown_change():
    field = cv2.circle(np.zeros(SIZE[::-1], np.uint8), (420, 240), 190, 1, -1)
    narrow = encoded(decoded(RETAKEN[0]) * field[..., None])
    assert "lesion_cut_off" in codes(compare(BEFORE, (narrow,)))


def test_borders_that_are_sent_in_are_kept():
    before, after = true_outlines(BEFORE), true_outlines(RETAKEN, 1.2)
    result = compare(BEFORE, RETAKEN, before_outlines=before, after_outlines=after, after_provenance="corrected")
    assert (result.before.provenance, result.after.provenance) == ("drawn", "corrected")
    assert np.allclose(result.after.outlines, after) and "outlined_apart" in codes(result)
    assert result.change == "larger" and result.area_change == pytest.approx(0.44, abs=0.04)

    mixed = compare(BEFORE, RETAKEN, before_mask=result.before.mask)
    assert jaccard(mixed.before.mask, result.before.mask) == 1 and mixed.after.provenance == "automatic"


def test_borders_on_different_parts_of_the_skin_are_not_compared():
    elsewhere = [moved([(100, 350), (150, 350), (150, 400)], RETAKEN[1]).tolist()]
    result = compare(BEFORE, RETAKEN, before_outlines=true_outlines(BEFORE), after_outlines=elsewhere)
    assert result.change == "unknown" and "different_lesions" in codes(result)


def test_a_place_without_a_lesion_is_not_replaced_by_the_strongest():
    assert "no_lesion" in codes(compare(BEFORE, RETAKEN, before_at=(110, 240)))


def test_landmarks_align_what_texture_cannot():
    marks = {"before_landmarks": moved(SPOTS_OF_SKIN, BEFORE[1]).tolist(), "after_landmarks": "70,200;560,290"}
    result = compare(BEFORE, ANOTHER, **marks)
    assert result.aligned and result.relative_scale == "landmarks" and "aligned_by_hand" in codes(result)
    assert np.allclose(moved(marks["before_landmarks"], np.array(result.transform)), [(70, 200), (560, 290)], atol=0.1)


def test_rough_landmarks_are_refined():
    before, after = (moved(SPOTS_OF_SKIN, taken[1]) for taken in (BEFORE, GROWN))
    result = compare(BEFORE, GROWN, before_landmarks=before.tolist(), after_landmarks=(after + np.eye(2) * 9).tolist())
    assert result.relative_scale == "skin" and "aligned_by_hand" not in codes(result)
    assert miss_px(result.transform, BEFORE, GROWN) < 6


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("1,1", "2,2", "two or more"),
        ("1,1;300,300", None, "same number"),
        ("1,1;300,300", "5,5;5,5", "do not fit"),
        ("1,1;300,1;1,300", "1,1;1,300;300,1", "do not fit"),
        ("1,1;300,300", "5,5;900,5", "outside"),
    ],
)
def test_landmarks_that_cannot_be_used_are_refused(before, after, cause):
    with pytest.raises(lesionseg.LesionsegError, match=cause):
        compare(BEFORE, RETAKEN, before_landmarks=before, after_landmarks=after)


def test_the_lesion_that_is_chosen_in_one_photo_is_compared_in_both():
    pixels = synthetic_photo(1, (900, 700), lesion=False)[0]
    for (x, y), radius in (((300, 350), 110), ((650, 350), 60)):
        spot = cv2.GaussianBlur(cv2.circle(np.zeros((700, 900), np.float32), (x, y), radius, 1, -1), (0, 0), 4)
        pixels = (pixels * np.exp(-spot[..., None] * (0.6, 0.9, 1.1))).astype(np.uint8)
    subject = Skin(pixels, np.pad(np.full((2, 2), 255, np.uint8), ((349,), (449,))))
    before, after = photographed(subject, 1, 900), photographed(subject, 2, 950, 170)
    result = compare(before, after, before_at=moved((650, 350), before[1]).tolist())
    found = result.after.measurements
    assert np.allclose(moved((found.centroid_x_px, found.centroid_y_px), inverse(after[1])), (650, 350), atol=10)
    assert result.change == "none_detected"


@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros((480, 640, 3), np.uint8),
        np.full((64, 128, 3), 200, np.uint8),
        np.random.default_rng(0).integers(0, 255, (64, 1500, 3), np.uint8),
        synthetic_photo(2, SIZE, lesion=False)[0],
    ],
    ids=["black", "tiny", "strip of noise", "bare skin"],
)
def test_pictures_without_a_lesion_have_an_unknown_change(pixels):
    for result in (compare(BEFORE, (pixels,)), compare((pixels,), (pixels,))):
        assert result.change == "unknown" and result.needs_review
        assert lesionseg.export(result, "overlay").startswith(b"\x89PNG")


def test_dicom_files_of_two_patients_or_in_the_wrong_order_are_flagged():
    first, second = dicom(PatientID="1", StudyDate="20260101"), dicom(PatientID="2", StudyDate="20250101")
    assert {"different_patients", "dates_reversed"} <= codes(compare((first,), (second,)))


def test_a_refusal_names_the_photo():
    with pytest.raises(lesionseg.LesionsegError, match=r"^after: "):
        compare(BEFORE, (b"not a photo",))


def test_a_result_is_the_same_each_time_and_can_be_pickled():
    result = compare(BEFORE, GROWN)
    assert pickle.loads(pickle.dumps(result)).json() == compare(BEFORE, GROWN).json()
