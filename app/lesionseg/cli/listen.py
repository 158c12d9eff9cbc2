"""`lesionseg listen`."""

from argparse import Namespace

from lesionseg.listener import server
from lesionseg.listener.settings import ListenerSettings
from lesionseg.runtime.settings import read_settings


def listen(arguments: Namespace) -> None:
    given = {name: getattr(arguments, name) for name in ("send_to", "host", "port", "ae_title", "callers")}
    server.listen(read_settings(ListenerSettings, **given))
