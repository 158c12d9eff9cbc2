"""`lesionseg compare`."""

import sys
from argparse import Namespace

from lesionseg import api
from lesionseg.analysis.change.options import CompareOptions
from lesionseg.runtime.files import write_whole
from lesionseg.writing.comparison import headline

REPLY, PICTURE = "comparison.json", "comparison.png"


def compare(arguments: Namespace) -> None:
    names = {*CompareOptions.model_fields, "before", "after", "method", "model", "before_mask", "after_mask"}
    result = api.compare(**{name: value for name, value in vars(arguments).items() if name in names})
    sentences = [headline(result), *(warning.message for warning in result.warnings)]
    if arguments.out:
        write_whole(arguments.out / REPLY, result.json())
        write_whole(arguments.out / PICTURE, api.export(result, "overlay"))
        print(*sentences, f"See {arguments.out / PICTURE} and {arguments.out / REPLY}.", sep="\n")
    else:
        print(result.model_dump_json(), flush=True)
        print(*sentences, sep="\n", file=sys.stderr)
