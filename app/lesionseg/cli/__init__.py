"""The `lesionseg` command. Each command imports what it needs when it runs, so that `--help` is quick."""

from collections.abc import Sequence

from lesionseg.cli.arguments import parser
from lesionseg.cli.running import run


def main(argv: Sequence[str] | None = None) -> int:
    return run(parser(), argv, __name__)
