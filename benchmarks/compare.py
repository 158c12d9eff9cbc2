"""The time that POST /compare takes for two 6-megapixel JPEGs.

    python -m benchmarks.compare [PHOTO]

The retakes are simulated from PHOTO, or else from a synthetic photo.
"""

import sys

import httpx

import lesionseg
from benchmarks.timing import floor, hardware, median_ms, print_table
from lesionseg.reading import read_photo
from lesionseg.reading.synthetic import synthetic_photo
from tests.change.retakes import Skin, dermatoscope, grown, photographed
from tests.support import running_server

SIZE = (3008, 2000)


def main():
    pixels = read_photo(sys.argv[1]).larger() if len(sys.argv) > 1 else synthetic_photo(0, SIZE)[0]
    skin, lens, field = Skin(pixels, lesionseg.segment(pixels).mask), dermatoscope(0, SIZE), pixels.shape[1]
    before, after, larger, another = (
        photographed(subject, seed, width, degrees, SIZE, lens)[0]
        for seed, (subject, width, degrees) in enumerate(
            (
                (skin, field, 0),
                (skin, 1.5 * field, 70),
                (grown(skin, 1.3), 1.2 * field, 200),
                (Skin(*synthetic_photo(3, SIZE)), SIZE[0], 0),
            )
        )
    )
    rows = []
    with running_server() as server, httpx.Client(base_url=server.url, timeout=120) as client:

        def compare(query, second):
            return client.post(f"/compare?{query}", files={"before": before, "after": second}).raise_for_status()

        for name, query, second in (
            ("A retake", "", after),
            ("A lesion that grew", "", larger),
            ("Different lesions", "", another),
            ("A retake, with `scale=ruler`", "scale=ruler", after),
            ("A retake, as `overlay-jpeg`", "format=overlay-jpeg", after),
        ):
            rows.append((name, compare(query, second).headers["X-Change"], f"{median_ms(compare, query, second):.0f}"))
    print(f"{hardware()}. Decoding one photo at an eighth of its size takes {median_ms(floor, before):.0f} ms.\n")
    print_table(("Pair", "Change", "ms"), rows)


if __name__ == "__main__":
    main()
