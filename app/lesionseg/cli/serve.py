"""`lesionseg serve` and `lesionseg key`."""

import sys
from argparse import Namespace

from lesionseg.runtime.keys import new_key


def serve(arguments: Namespace) -> None:
    from lesionseg.runtime.settings import read_settings
    from lesionseg.service import server
    from lesionseg.service.settings import Settings

    server.serve(read_settings(Settings, host=arguments.host, port=arguments.port))


def key(arguments: Namespace) -> None:
    print(new_key(arguments.name))
    print(
        "Add that line to LESIONSEG_API_KEYS or the keys file. Clients send the part after the colon.",
        file=sys.stderr,
    )
