"""How soon a click corrects the border on the web page: python -m benchmarks.page [PHOTO]

It needs Chromium. Without a photo it uses a synthetic one of 24 megapixels. The slow network is Chromium's emulation.
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.timing import hardware, print_table
from lesionseg.reading.synthetic import synthetic_photo
from tests.support import running_server

SIZE = (6000, 4000)
CLICKS = 5
NETWORKS = {"Loopback": -1, "50 Mbit/s": 50e6 / 8}

# From the click to the border's first change, and to the arrival of the original's figures.
WATCH = """() => {
    const [border, sizes] = ["border", "sizes"].map((id) => document.getElementById(id));
    window.times = new Promise((resolve) => addEventListener("pointerup", ({ timeStamp }) => {
        let shown;
        const observer = new MutationObserver((changes) => {
            if (changes.some(({ target }) => target === border)) shown ??= performance.now() - timeStamp;
            if (sizes.getAttribute("aria-busy") === "true") return;
            observer.disconnect();
            resolve([shown, performance.now() - timeStamp]);
        });
        observer.observe(border, { attributeFilter: ["d"] });
        observer.observe(sizes, { attributeFilter: ["aria-busy"] });
    }, { once: true, capture: true }));
}"""


def synthetic(folder):
    """With a sensor's noise, which gives it the size of a camera's file."""
    pixels = np.asarray(Image.fromarray(synthetic_photo(0, (1200, 800))[0]).resize(SIZE, Image.Resampling.BICUBIC))
    noise = np.random.default_rng(0).integers(0, 8, (*pixels.shape[:2], 1), np.uint8)
    Image.fromarray(np.minimum(pixels, 247) + noise).save(path := Path(folder, "synthetic.jpg"), quality=95)
    return path


def click_times(page):
    box = page.locator("#border").bounding_box()
    page.evaluate(WATCH)
    page.mouse.click(box["x"] + box["width"] + 20, box["y"] + box["height"] / 2)
    times = page.evaluate("window.times")
    page.keyboard.press("Control+z")
    return times


def main():
    with tempfile.TemporaryDirectory() as folder, running_server() as server, sync_playwright() as playwright:
        photo = Path(sys.argv[1]) if len(sys.argv) > 1 else synthetic(folder)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(server.url)
        page.locator("#files").set_input_files(photo)
        page.locator('#sizes[aria-busy="false"]').wait_for()
        session, rows = page.context.new_cdp_session(page), []
        session.send("Network.enable")
        for name, bytes_per_s in NETWORKS.items():
            speeds = {"uploadThroughput": bytes_per_s, "downloadThroughput": bytes_per_s}
            session.send("Network.emulateNetworkConditions", {"offline": False, "latency": 0, **speeds})
            times = zip(*(click_times(page) for _ in range(CLICKS)), strict=True)
            rows.append([name, *(f"{statistics.median(column):.0f}" for column in times)])
        print(f"{page.locator('#dimensions').inner_text()}, {photo.stat().st_size / 1e6:.1f} MB. {hardware()}\n")
        print_table(["Network", "Border shown, ms", "Figures of the original, ms"], rows)


if __name__ == "__main__":
    main()
