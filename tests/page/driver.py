"""The page as a person uses it. Points are in the photo's pixels."""

import csv
import io
import json
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from tests.support import decoded, jpeg

SIZE = (640, 480)
SQUARE = [(220, 140), (420, 140), (420, 340), (220, 340)]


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
        expect(self["#workspace"]).to_be_visible()

    def add(self, name="mole.jpg", data=None):
        self.pick(name, data or jpeg(size=SIZE))
        self.settle()

    def settle(self):
        expect(self["#results"]).to_be_visible()
        expect(self["#sizes"]).to_have_attribute("aria-busy", "false")
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def on_screen(self, point):
        box = self["#picture"].bounding_box()
        return box["x"] + point[0] * box["width"] / SIZE[0], box["y"] + point[1] * box["height"] / SIZE[1]

    def drag(self, *points):
        first, *rest = map(self.on_screen, points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point, steps=2)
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

    def download(self, button):
        with self.page.expect_download() as started:
            self.press(button)
        return started.value.suggested_filename, Path(started.value.path()).read_bytes()

    def mask(self):
        return decoded(self.download("Mask")[1])

    def result(self):
        return json.loads(self.download("JSON")[1])

    def shown_area(self):
        self.settle()
        return float(self["#sizes dd"].nth(2).inner_text().split(" ")[0].replace("\u202f", ""))

    def shown_outline(self):
        path = self["#border"].get_attribute("d").strip("MZ")
        return np.array([point.split(",") for point in path.split("L")], float)

    def warns_on_leaving(self):
        return self.page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")
