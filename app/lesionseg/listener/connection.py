"""One caller's connection: who it is, what it may send, and each message's share of the engine's limits."""

import socket
from collections import defaultdict
from contextlib import suppress
from typing import Any, cast

from pydicom import Dataset
from pynetdicom import AllStoragePresentationContexts, build_context, evt
from pynetdicom.association import Association
from pynetdicom.dimse_primitives import C_STORE
from pynetdicom.events import Event
from pynetdicom.pdu import P_DATA_TF
from pynetdicom.presentation import PresentationContext
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
from pynetdicom.transport import RequestHandler

from lesionseg.engine import Job, stopping
from lesionseg.errors import LesionsegError
from lesionseg.listener.peers import stranger
from lesionseg.listener.reception import Reception
from lesionseg.listener.sockets import MAX_PDU_BYTES, bound_reads
from lesionseg.listener.storing import SUCCESS, refused
from lesionseg.reading.dicom import TRANSFER_SYNTAXES
from lesionseg.runtime.budget import busy, gone

POLL_S = 0.2
_CLASSES = {Verification, *(context.abstract_syntax for context in AllStoragePresentationContexts)}
_CALLING_TITLE_NOT_RECOGNISED = (1, 1, 3)  # PS3.8 9.3.4: result, source and reason
_IS_COMMAND = 1  # PS3.8 E.2: the bit in a fragment's first byte


def _supported(proposed: list[PresentationContext]) -> list[PresentationContext]:
    """The encodings that we read, in the caller's order, so that it need not recompress.

    What we cannot use is accepted too where nothing else is offered: then a status tells the caller not to try again.
    """
    offers: dict[str, list[str]] = defaultdict(list)
    for context in proposed:
        if (kind := context.abstract_syntax) and kind in _CLASSES:
            offers[kind] += context.transfer_syntax
    return [
        build_context(kind, [syntax for syntax in syntaxes if syntax in TRANSFER_SYNTAXES] or syntaxes)
        for kind, syntaxes in offers.items()
    ]


class Connection(RequestHandler):
    """pynetdicom receives on one thread and answers on another. They take turns, since a caller awaits each answer."""

    def __init__(self, reception: Reception, *arguments: Any) -> None:
        self._reception = reception
        self._caller: str | None = None
        self._job: Job | None = None
        self._refusal: LesionsegError | None = None
        self._command_bytes, self._answering = 0, False
        super().__init__(*arguments)  # this calls `handle`

    def handle(self) -> None:
        if not self._greet():
            return
        association = self._create_association()
        bound_reads(association, self._reception.settings.stall_timeout_s)
        association.bind(evt.EVT_REQUESTED, self._negotiate)
        association.bind(evt.EVT_REJECTED, lambda event: self._reception.turn_away(busy()))
        association.bind(evt.EVT_PDU_RECV, self._meter)
        association.bind(evt.EVT_DIMSE_RECV, self._await_answer)
        association.bind(evt.EVT_C_ECHO, self._echo)
        association.bind(evt.EVT_C_STORE, self._store)
        association.bind(evt.EVT_CONN_CLOSE, self._abandon)
        self._reception.hang_ups.add(self._hang_up)
        try:
            association.start()
            self._wait_for(association)
        finally:
            if association.dimse.message:
                association.dimse.message.data_set = None  # it would stay until a garbage collection
            if self._job:
                refused(self._job, self._refusal or gone())
                self._job.close()
            self._reception.hang_ups.discard(self._hang_up)

    def _greet(self) -> bool:
        """On this connection's own thread, so that a silent caller holds nobody up."""
        self.request.settimeout(self._reception.settings.stall_timeout_s)
        spoke = False
        with suppress(OSError):
            if (spoke := bool(self.request.recv(1, socket.MSG_PEEK))) and self._reception.tls:
                self.request = self._reception.tls.wrap_socket(self.request, server_side=True)
            return spoke
        if spoke:
            self._reception.turn_away(stranger())
        return False

    def _wait_for(self, association: Association) -> None:
        was_done = False
        while association.is_alive():
            association.join(POLL_S)
            done = self._reception.stopping.is_set() and not (self._job or self._answering)
            if done and was_done:  # by now the last answer has left
                self._hang_up()
                return
            was_done = done

    def _hang_up(self) -> None:
        with suppress(OSError):
            socket.socket.shutdown(self.request, socket.SHUT_RDWR)  # beneath TLS, which another thread is using

    def _negotiate(self, event: Event) -> None:
        association, callers = event.assoc, self._reception.settings.callers
        request = association.requestor.primitive
        assert request
        if callers and request.calling_ae_title not in self._reception.titles_at(self.client_address[0]):
            association.acse.send_reject(*_CALLING_TITLE_NOT_RECOGNISED)
            self._reception.turn_away(stranger())
            association.kill()
            return
        self._caller = request.calling_ae_title if callers else None
        association.acceptor.supported_contexts = _supported(request.presentation_context_definition_list)

    def _new_job(self, route: str) -> Job:
        job = Job(self._reception.storing.engine, route)
        job.record.key = self._caller
        return job

    def _meter(self, event: Event) -> None:
        """Once a message is refused, the rest of it is dropped as it arrives, for a status can only follow its end."""
        items = event.pdu.presentation_data_value_items if isinstance(event.pdu, P_DATA_TF) else []
        for item in items:
            fragment = item.presentation_data_value or b"\0"
            if self._answering or fragment[0] & _IS_COMMAND:
                self._command_bytes += len(fragment)
                if self._answering or self._command_bytes > MAX_PDU_BYTES:
                    items.clear()
                    self._hang_up()
            elif not self._receive(len(fragment) - 1):
                item.presentation_data_value = fragment[:1]
                if event.assoc.dimse.message and event.assoc.dimse.message.data_set:
                    event.assoc.dimse.message.data_set.truncate(0)

    def _receive(self, count: int) -> bool:
        if not self._job:
            self._job = self._new_job("C-STORE")
            self._refusal = stopping() if self._reception.stopping.is_set() else None
        if self._job.record.watch.elapsed > self._reception.settings.upload_timeout_s:
            self._refusal = LesionsegError("upload_timeout", "The upload was too slow. Send it again.")
            self._hang_up()
        if not self._refusal:
            try:
                self._job.receive(count)
            except LesionsegError as error:
                self._refusal = self._job.refusal(error)
                self._job.keep_only(0)
        return not self._refusal

    def _await_answer(self, event: Event) -> None:
        self._answering, self._command_bytes = True, 0

    def _abandon(self, event: Event) -> None:
        if job := self._job:
            job.abandon()

    def _echo(self, event: Event) -> int:
        self._new_job("C-ECHO").close()
        self._answering = False
        return SUCCESS

    def _store(self, event: Event) -> int | Dataset:
        job = self._job or self._new_job("C-STORE")
        try:
            if self._refusal:
                raise self._refusal
            file = event.encoded_dataset()
            cast(C_STORE, event.request).DataSet = None  # the copy is enough
            self._reception.storing.take(job, file)
        except Exception as error:
            return refused(job, error)
        else:
            return SUCCESS
        finally:
            job.close()
            event.assoc.dul._idle_timer.restart()  # the time that we took is not the caller's silence
            self._job, self._refusal, self._answering = None, None, False
