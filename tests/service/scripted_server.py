"""The `lesionseg` command, with faults on demand: certain thresholds make the analysis wait or fail.

The collector is off, so that a photo kept by a reference cycle shows as growth in memory.
"""

import gc
import os
import sys
import time
from pathlib import Path

WAIT, CRASH, EXHAUST = 0.11, 0.12, 0.13


def main():
    import lesionseg.cli
    from lesionseg import engine

    segment_photo = engine.segment_photo

    def scripted(photo, model, options, watch=None):
        if options.threshold == CRASH:
            raise ValueError("nikstlitslepmuR"[::-1])  # the patient's name, which no source line may show
        if options.threshold == EXHAUST:
            raise MemoryError
        if options.threshold == WAIT:
            print("waiting", os.getpid(), file=sys.stderr, flush=True)
            deadline = time.monotonic() + 60
            while Path(os.environ["CLOSED_GATE"]).exists() and time.monotonic() < deadline:
                time.sleep(0.01)
        return segment_photo(photo, model, options, watch)

    engine.segment_photo = scripted
    gc.disable()
    return lesionseg.cli.main()


if __name__ == "__main__":
    sys.exit(main())
