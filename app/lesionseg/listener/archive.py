"""The listener's one outbound connection."""

import logging
import ssl

from pydicom import Dataset
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian
from pynetdicom import AE, build_context, evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext
from pynetdicom.status import code_to_category
from pynetdicom.transport import AddressInformation

from lesionseg.errors import LesionsegError
from lesionseg.listener.settings import ListenerSettings, tls_context
from lesionseg.listener.sockets import MAX_PDU_BYTES, bound_reads

log = logging.getLogger("lesionseg")

IMPLEMENTATION_NAME = "LESIONSEG"
_DUPLICATE_INSTANCE = 0x0111  # PS3.7 C.5.8: some archives say so when a retry brings what they have


def entity(settings: ListenerSettings) -> AE:
    """The listener as both its callers and the archive see it."""
    ae = AE(settings.ae_title)
    ae.implementation_version_name, ae.maximum_pdu_size = IMPLEMENTATION_NAME, MAX_PDU_BYTES
    ae.connection_timeout = ae.acse_timeout = ae.dimse_timeout = ae.network_timeout = settings.stall_timeout_s
    return ae


def _fault(code: str, message: str) -> LesionsegError:
    log.warning(message)
    return LesionsegError(code, message)


def _contexts(results: list[Dataset]) -> list[PresentationContext]:
    """One for each encoding, so that the choice stays ours. Every archive must take implicit VR."""
    return [
        build_context(result.SOPClassUID, syntax)
        for result in results
        for syntax in dict.fromkeys(
            (result.file_meta.TransferSyntaxUID, ExplicitVRLittleEndian, ImplicitVRLittleEndian)
        )
    ]


def _send(association: Association, result: Dataset) -> str | None:
    """Why the archive did not take the result, if it did not."""
    kind, syntax = result.SOPClassUID, result.file_meta.TransferSyntaxUID
    accepted = [each.transfer_syntax[0] for each in association.accepted_contexts if each.abstract_syntax == kind]
    if not accepted:
        return f"does not accept {kind.name}"
    if syntax.is_compressed and syntax not in accepted:
        result.decompress(generate_instance_uid=False)
    try:
        status = association.send_c_store(result).Status
    except RuntimeError, AttributeError:  # pynetdicom's signs of a lost association, and of no answer
        raise _fault("archive_unreachable", "The archive hung up or did not answer.") from None
    if status == _DUPLICATE_INSTANCE or code_to_category(status) in ("Success", "Warning"):
        return None
    return f"answered {kind.name} with status 0x{status:04X}"


class Archive:
    def __init__(self, settings: ListenerSettings) -> None:
        self._settings, self._ae = settings, entity(settings)
        self._tls = tls_context(settings, ssl.Purpose.SERVER_AUTH)

    def _associate(self, results: list[Dataset]) -> Association:
        to = self._settings.send_to
        try:
            address = AddressInformation(to.host, to.port)
        except OSError, UnicodeError:
            raise _fault("archive_unreachable", f"The archive's name, {to.host}, has no address.") from None
        association = self._ae.associate(
            address.address,
            to.port,
            _contexts(results),
            to.title,
            bind_address=("0.0.0.0" if address.is_ipv4 else "::", 0),  # left out, it is found by trial connections
            tls_args=(self._tls, to.host) if self._tls else None,
            evt_handlers=[(evt.EVT_CONN_OPEN, lambda event: bound_reads(event.assoc, self._settings.stall_timeout_s))],
        )
        if association.is_rejected:
            raise _fault("archive_refused", f"The archive rejected a call from {self._ae.ae_title} to {to.title}.")
        if not (association.is_established or association.rejected_contexts):
            advice = "that it runs, and each side's certificate" if self._tls else "that it runs"
            raise _fault("archive_unreachable", f"The archive does not answer at {to.host}:{to.port}. Check {advice}.")
        return association

    def store(self, results: list[Dataset]) -> None:
        """Returns only when the archive has taken every result."""
        association = self._associate(results)
        try:
            if association.acceptor.implementation_version_name == IMPLEMENTATION_NAME:
                raise _fault("archive_refused", "The destination is a listener, which would keep nothing.")
            refusals = [refusal for result in results if (refusal := _send(association, result))]
        finally:
            association.release()
        if refusals:
            raise _fault("archive_refused", f"The archive {', and '.join(refusals)}.")
