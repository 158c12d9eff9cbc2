"""What both commands, `lesionseg` and `lesionseg-train`, do around a sub-command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from lesionseg.errors import LesionsegError
from lesionseg.runtime.process import set_up_process

CANNOT_RUN, INTERRUPTED = 2, 130


def run(parser: argparse.ArgumentParser, argv: Sequence[str] | None, package: str) -> int:
    """Call the function that the sub-command names as `run`, in the form `module:function`."""
    arguments = parser.parse_args(argv)
    set_up_process()
    module, function = arguments.run.split(":")
    try:
        return int(getattr(import_module(f"{package}.{module}"), function)(arguments) or 0)
    except (LesionsegError, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return CANNOT_RUN
    except KeyboardInterrupt:
        return INTERRUPTED
