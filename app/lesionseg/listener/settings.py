"""The listener's settings. docs/listener.md lists them."""

import ssl
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from lesionseg.engine import EngineSettings
from lesionseg.errors import LesionsegError
from lesionseg.listener.peers import Caller, Destination, checked_title
from lesionseg.options import Style
from lesionseg.runtime.addresses import is_loopback


def _callers(text: str) -> list[Caller]:
    return [Caller.parse(entry) for entry in text.split(",") if entry.strip()]


class ListenerSettings(EngineSettings):
    send_to: Annotated[Destination, BeforeValidator(Destination.parse)] = Field(default="", validate_default=True)
    host: str = "127.0.0.1"
    port: int = Field(default=11112, gt=0, le=65535)
    ae_title: Annotated[str, AfterValidator(checked_title)] = "LESIONSEG"
    callers: Annotated[tuple[Caller, ...], BeforeValidator(_callers)] = ()
    model: str = "default"
    style: Style | None = None
    tls_certificate: Path | None = None
    tls_key: Path | None = None
    tls_trusted: Path | None = None
    metrics_port: int | None = Field(default=None, gt=0, le=65535)
    api_keys: SecretStr = SecretStr("")
    api_keys_file: Path | None = None

    @model_validator(mode="after")
    def _is_not_left_open(self) -> Self:
        if not (self.callers or is_loopback(self.host)):
            raise ValueError(
                f"Without a list of callers the listener starts only on loopback, not on {self.host}. Give --callers "
                "or LESIONSEG_CALLERS, such as ORTHANC@10.1.2.3"
            )
        files = (self.tls_certificate, self.tls_key, self.tls_trusted)
        if any(files) and not all(files):
            raise ValueError("TLS needs all of LESIONSEG_TLS_CERTIFICATE, LESIONSEG_TLS_KEY and LESIONSEG_TLS_TRUSTED")
        return self


def tls_context(settings: ListenerSettings, side: ssl.Purpose) -> ssl.SSLContext | None:
    """Each side must show a certificate that `tls_trusted` vouches for. The system's authorities do not count."""
    if not settings.tls_certificate:
        return None
    try:
        context = ssl.create_default_context(side, cafile=settings.tls_trusted)
        context.load_cert_chain(settings.tls_certificate, settings.tls_key, password="")
    except OSError as error:
        raise LesionsegError(
            "bad_setting",
            f"The LESIONSEG_TLS_ files cannot be used: {error.strerror}. Give readable PEM files, and the "
            "certificate's own key with no password.",
        ) from None
    context.verify_mode = ssl.CERT_REQUIRED
    return context
