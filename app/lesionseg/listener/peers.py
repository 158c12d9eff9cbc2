"""Who may call the listener, and whom it calls."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Self

from lesionseg.errors import LesionsegError

_TITLE = re.compile(r"[ -\[\]-~]{1,16}")  # PS3.5 6.2: printable ASCII but for the backslash
_DESTINATION = re.compile(r"(.+)@(?:\[([0-9A-Fa-f:]+)\]|([\w.-]+)):(\d{1,5})", re.ASCII)


def stranger() -> LesionsegError:
    return LesionsegError("unauthorized", "The caller is not listed, or its certificate is not trusted.")


def checked_title(text: str) -> str:
    if not _TITLE.fullmatch(text.strip()):
        raise ValueError("an AE title has 1 to 16 ASCII characters, and no backslash")
    return text.strip()


@dataclass(frozen=True)
class Destination:
    title: str
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _DESTINATION.fullmatch(text.strip())
        if not match or not 0 < int(match[4]) < 65536:
            raise ValueError("name the archive as AE@HOST:PORT, as in --send-to ORTHANC@127.0.0.1:4242")
        return cls(checked_title(match[1]), match[2] or match[3], int(match[4]))


@dataclass(frozen=True)
class Caller:
    title: str
    network: IPv4Network | IPv6Network | None

    @classmethod
    def parse(cls, text: str) -> Self:
        if "@" not in text:
            return cls(checked_title(text), None)
        title, _, place = text.rpartition("@")
        try:
            network = ip_network(place.strip())
        except ValueError:
            raise ValueError("after the @, give an IP address or a network such as 10.1.2.0/24") from None
        return cls(checked_title(title), network)

    def may_call_from(self, host: str) -> bool:
        address = ip_address(host)
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        return self.network is None or address in self.network
