"""The page as a person uses it. Points are in the photo's pixels."""

import csv
import io
import json
import math
import re
import zipfile
from pathlib import Path

import numpy as np
import pydicom
from playwright.sync_api import expect

from lesionseg.analysis.warnings import MESSAGES
from lesionseg.reading.synthetic import synthetic_photo
from tests.analysis.rulers import ticks, with_ruler
from tests.support import decoded, encoded, jpeg

SIZE = (640, 480)
SQUARE = [(220, 140), (420, 140), (420, 340), (220, 340)]
PHOTO = jpeg(size=SIZE)
RULER_PX_PER_MM = 40


def photo_with_ruler(seed=0):
    pixels = with_ruler(synthetic_photo(seed, SIZE)[0], ticks(), RULER_PX_PER_MM, middle=320 + 445j)
    return encoded(pixels, "JPEG", quality=92)


def dicom(**attributes):
    source, file = pydicom.Dataset(), io.BytesIO()
    source.SOPClassUID = pydicom.uid.DermoscopicPhotographyImageStorage
    source.StudyInstanceUID, source.SeriesInstanceUID = "1.2.3", "1.2.3.4"
    source.update(attributes)
    source.set_pixel_data(synthetic_photo(size=SIZE)[0], "RGB", 8)
    source.save_as(file, enforce_file_format=True)
    return file.getvalue()


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return [folder / name for name in files]


def flagged(result, *codes, **fields):
    warnings = [{"code": code, "message": MESSAGES[code]} for code in codes]
    return result | {"needs_review": bool(codes), "warnings": warnings} | fields


def circle(x, y, radius, turns=1.0):
    """It starts at its rightmost point."""
    return [(x + radius * np.cos(a), y + radius * np.sin(a)) for a in np.linspace(0, 2 * np.pi * turns, 17)]


def table(data):
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


class Driver:
    def __init__(self, page):
        self.page = page

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def pick(self, name, data):
        self["#files"].set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})

    def add(self, name="mole.jpg", data=PHOTO):
        count = self["#list li"].count()
        self.pick(name, data)
        expect(self["#list li"]).to_have_count(count + 1)
        self.settle()

    def drop(self, *paths):
        """Files and folders on disk, as from a file manager."""
        session = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})

    def expect_photos(self, count):
        """Waits until all are outlined."""
        expect(self["#progress"]).to_have_text(re.compile(rf"^{count} photo"))
        self.settle()

    def open(self, name):
        self.page.get_by_title(name, exact=True).click()
        self.settle()

    def answer_with(self, *results):
        """Stand in for the next replies of /segment, so that a test does not depend on the model's opinion."""
        left = list(results)
        self.page.route("**/segment?*", lambda route: route.fulfill(json=left.pop(0)), times=len(left))

    def hold(self, pattern, times=math.inf):
        """A list that fills with the requests, which wait until a test lets them go on."""
        held = []
        self.page.route(pattern, lambda route: held.append(route) if len(held) < times else route.continue_())
        return held

    def until(self, condition):
        for _ in range(3000):
            if condition():
                return
            self.page.wait_for_timeout(20)
        raise AssertionError("the condition never held")

    def settle(self):
        expect(self["#results"]).to_be_visible()
        expect(self["#sizes"]).to_have_attribute("aria-busy", "false")
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def on_screen(self, point):
        box = self["#picture"].bounding_box()
        return box["x"] + point[0] * box["width"] / SIZE[0], box["y"] + point[1] * box["height"] / SIZE[1]

    def click(self, *points):
        for point in points:
            self.page.mouse.click(*self.on_screen(point))

    def drag(self, *points, release=True):
        first, *rest = map(self.on_screen, points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point, steps=2)
        if release:
            self.page.mouse.up()

    def touch(self, *moments):
        """Each moment is the list of points that fingers are on."""
        session = self.page.context.new_cdp_session(self.page)
        placed = [[self.on_screen(point) for point in moment] for moment in moments]
        kinds = ["touchStart", *["touchMove"] * (len(moments) - 1), "touchEnd"]
        for kind, moment in zip(kinds, [*placed, []], strict=True):
            fingers = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(moment)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    def draw_square(self):
        self.press("Clear border")
        self.press("Draw")
        self.drag(*SQUARE, SQUARE[0])
        self.settle()

    def mark_scale(self, mm, ends=((100, 400), (300, 400))):
        self.press("Scale")
        self.drag(*ends)
        self["#length"].fill(str(mm))
        self.press("Set scale")
        self.settle()

    def download(self, button):
        with self.page.expect_download() as started:
            self.press(button)
        return started.value.suggested_filename, Path(started.value.path()).read_bytes()

    def mask(self):
        return decoded(self.download("Mask")[1])

    def rows(self):
        return {row["file"]: row for row in table(self.download("All measurements")[1])}

    def all_masks(self):
        return zipfile.ZipFile(io.BytesIO(self.download("All masks")[1]))

    def result(self):
        return json.loads(self.download("JSON")[1])

    def shown_area(self):
        self.settle()
        return float(self["#sizes dd"].nth(2).inner_text().split(" ")[0].replace("\u202f", ""))

    def shown_outline(self, selector="#border"):
        path = self[selector].get_attribute("d").strip("MZ")
        return np.array([point.split(",") for point in path.split("L")], float)

    def warns_on_leaving(self):
        return self.page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")
