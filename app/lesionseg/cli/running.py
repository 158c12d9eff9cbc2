"""What both commands, `lesionseg` and `lesionseg-train`, do around a sub-command."""

import argparse
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from lesionseg.errors import LesionsegError

CANNOT_RUN, INTERRUPTED = 2, 130


def run(parser: argparse.ArgumentParser, argv: Sequence[str] | None, package: str) -> int:
    """Call the function that the sub-command names as `run`, in the form `module:function`."""
    arguments = parser.parse_args(argv)
    # Photos are worked on side by side, so threads inside a library would only fight over the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # The libraries' warnings and logs quote file metadata, which is patient data.
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())
    module, function = arguments.run.split(":")
    try:
        return int(getattr(import_module(f"{package}.{module}"), function)(arguments) or 0)
    except (LesionsegError, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return CANNOT_RUN
    except KeyboardInterrupt:
        return INTERRUPTED
