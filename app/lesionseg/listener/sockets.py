"""pynetdicom waits without end for the rest of a PDU, and takes one of any length. This bounds both."""

import socket
import time

from pynetdicom.association import Association

MAX_PDU_BYTES = 1 << 18


def bound_reads(association: Association, timeout_s: float) -> None:
    """Call this once the association's socket is connected. An OSError makes pynetdicom close it."""
    wrapper = association.dul.socket
    assert wrapper and wrapper.socket
    connection = wrapper.socket
    connection.settimeout(timeout_s)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or each message waits 40 ms for an ACK

    def recv(nr_bytes: int) -> bytearray:
        if nr_bytes > MAX_PDU_BYTES:
            raise ConnectionAbortedError("the PDU is longer than was agreed")
        data, deadline = bytearray(), time.monotonic() + timeout_s
        while len(data) < nr_bytes and (part := connection.recv(nr_bytes - len(data))):
            if time.monotonic() > deadline:
                raise TimeoutError
            data += part
        return data

    wrapper.recv = recv  # type: ignore[method-assign]
