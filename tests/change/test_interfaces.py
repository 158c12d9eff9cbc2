import json
import subprocess

import numpy as np
import pytest

import lesionseg
from lesionseg.writing.comparison_picture import LIGHT_BLUE, PANEL_PX
from lesionseg.writing.drawing import GREEN
from tests.change.pairs import BEFORE, GROWN
from tests.support import LESIONSEG, decoded

FILES = {"before": BEFORE[0], "after": GROWN[0]}


@pytest.fixture(scope="module")
def result():
    return lesionseg.compare(*FILES.values(), method="clustering")


def test_the_service_replies_as_python_does(client, result):
    response = client.post("/compare?method=clustering", files=FILES)
    assert response.json() == json.loads(result.json()) and response.headers["X-Change"] == "larger"
    assert (
        response.json()["before"].keys() == client.post("/segment?method=clustering", content=BEFORE[0]).json().keys()
    )


def test_the_service_takes_borders_and_scales(client, result):
    borders = {"before_mask": result.before.png, "after_outlines": json.dumps(result.after.outlines)}
    reply = client.post("/compare?method=clustering&after_mm_per_pixel=0.02", files=FILES | borders).json()
    assert reply["before"]["provenance"] == reply["after"]["provenance"] == "drawn"
    assert reply["area_change"] == pytest.approx(result.area_change, abs=0.02)
    assert reply["before"]["scale"] is None and reply["border_shifts"][0]["shift_mm"] > 0


@pytest.mark.parametrize(
    ("query", "files", "code", "named"),
    [
        ("", {"before": BEFORE[0]}, "missing_file", "after"),
        ("", FILES | {"before_outlines": "[[1]]"}, "bad_outlines", "before"),
        ("format=mask", FILES, "bad_parameter", "format"),
        ("after_at=9000,1", FILES, "bad_parameter", "after"),
    ],
)
def test_the_service_says_what_is_wrong_with_a_request(client, query, files, code, named):
    problem = client.post(f"/compare?method=clustering&{query}", files=files).json()
    assert problem["code"] == code and named in problem["detail"]


def test_the_picture_shows_both_lesions_aligned_with_both_borders(client):
    picture = decoded(client.post("/compare?method=clustering&format=overlay", files=FILES).content).astype(int)
    width, height = PANEL_PX
    panels = picture[50:height, :width], picture[50:height, -width:]
    for colour in (LIGHT_BLUE, GREEN):
        left, right = (np.argwhere(np.abs(panel - colour).sum(axis=2) < 90) for panel in panels)
        assert np.allclose([left.min(0), left.max(0)], [right.min(0), right.max(0)], atol=3)
    inside = (slice(height // 2 - 90, height // 2 - 10), slice(width // 2 - 40, width // 2 + 40), 1)
    assert all(panel[inside].mean() < 0.7 * np.quantile(panel[..., 1], 0.75) for panel in panels)


def test_the_command_prints_the_reply_or_writes_it_with_the_picture(tmp_path, result):
    for name, data in FILES.items():
        (tmp_path / f"{name}.jpg").write_bytes(data)
    command = [LESIONSEG, "compare", "before.jpg", "after.jpg", "--method", "clustering"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(printed.stdout) == json.loads(result.json()) and printed.stderr.startswith("Larger: area +")
    subprocess.run([*command, "--out", "out"], cwd=tmp_path, check=True)
    assert (tmp_path / "out/comparison.json").read_text() == printed.stdout.strip()
    assert (tmp_path / "out/comparison.png").read_bytes() == lesionseg.export(result, "overlay")
