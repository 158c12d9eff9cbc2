"""The main job in Debian's Firefox, which Playwright cannot drive."""

import shutil
import zipfile

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.page.driver import PHOTO, RULER_PX_PER_MM, SIZE, SQUARE, photo_with_ruler, table, write_files
from tests.support import decoded, program


@pytest.fixture
def firefox(tmp_path):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox") or program("firefox-esr")
    for argument in ("--headless", "--width=1300", "--height=950"):
        options.add_argument(argument)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as browser:
        yield browser


def test_photos_are_corrected_checked_saved_restored_and_downloaded(firefox, server, tmp_path):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def until(condition):
        return WebDriverWait(firefox, 60, poll_frequency=0.05).until(lambda _: condition())

    def settle():
        until(lambda: find("#sizes").get_attribute("aria-busy") == "false")

    def add(*paths):
        firefox.get(server.url)
        find("#files").send_keys("\n".join(map(str, paths)))
        until(lambda: find("#progress").text.startswith("2 photos"))

    def stroke(*points):
        box = firefox.execute_script("return document.getElementById('picture').getBoundingClientRect()")
        actions = ActionBuilder(firefox, duration=0)
        for index, (x, y) in enumerate(points):
            place = box["x"] + x * box["width"] / SIZE[0], box["y"] + y * box["height"] / SIZE[1]
            actions.pointer_action.move_to_location(*map(round, place))
            if not index:
                actions.pointer_action.pointer_down()
        actions.pointer_action.pointer_up()
        actions.perform()
        settle()

    def download(selector, pattern):
        find(selector).click()
        return until(
            lambda: not [*tmp_path.glob("*.part")] and [p for p in tmp_path.glob(pattern) if p.stat().st_size]
        )[0]

    photos = write_files(tmp_path / "photos", {"clicked.jpg": PHOTO, "drawn.jpg": photo_with_ruler()})
    add(*photos)
    find('[title="clicked.jpg"]').click()
    outline = find("#border").get_attribute("d").strip("MZ").split("L")
    x, y = max(tuple(map(float, point.split(","))) for point in outline)
    stroke((x + 30, y))
    find('[title="drawn.jpg"]').click()
    find('[data-tool="draw"]').click()
    stroke(*SQUARE, SQUARE[0])
    find("#stage").send_keys("k")
    review = download("#save", "review-*.json")

    add(*photos, review)
    assert sorted(status.text for status in firefox.find_elements(By.CSS_SELECTOR, ".status")) == [
        "Checked",
        "Corrected",
    ]
    archive = zipfile.ZipFile(download("#download-all", "masks.zip"))
    row = decoded(archive.read("clicked_segmentation.png"))[round(y)]
    assert np.flatnonzero(row).max() == pytest.approx(x + 30, abs=5)
    _, drawn = table(archive.read("measurements.csv"))
    assert float(drawn["area_mm2"]) == pytest.approx((200 / RULER_PX_PER_MM) ** 2, rel=0.05)
    assert firefox.print_page().startswith("JVBER")  # %PDF
