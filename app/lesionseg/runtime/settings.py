"""Reading `LESIONSEG_*` settings from the environment."""

import os
import re
from collections.abc import Iterable

from pydantic import BaseModel, ValidationError

from lesionseg.errors import LesionsegError

PREFIX = "LESIONSEG_"

# Kubernetes sets these in every pod for each Service whose name begins with "lesionseg".
_SERVICE_LINK = re.compile(
    r".*_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)=.*|.*_PORT=(tcp|udp|sctp)://.*"
)


def _given() -> dict[str, str]:
    variables = ((name.upper(), value) for name, value in os.environ.items())
    return {
        name.removeprefix(PREFIX).lower(): value
        for name, value in variables
        if name.startswith(PREFIX) and not _SERVICE_LINK.fullmatch(f"{name}={value}")
    }


def read_settings[Settings: BaseModel](kind: type[Settings], **overrides: object) -> Settings:
    """Stop on a misspelt name too: `LESIONSEG_API_KEY` would otherwise leave the service open."""

    def names(fields: Iterable[object]) -> str:
        return ", ".join(sorted(f"{PREFIX}{name}".upper() for name in fields))

    given = _given()
    if unknown := given.keys() - kind.model_fields.keys():
        message = f"There is no setting {names(unknown)}. The settings are {names(kind.model_fields)}."
        raise LesionsegError("bad_setting", message)
    values: dict[str, object] = {name: value for name, value in given.items() if value}
    try:
        return kind.model_validate(values | {name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        faults = (
            f"{names(fault['loc'][:1])}: {fault['msg'].removeprefix('Value error, ')}".removeprefix(": ")
            for fault in error.errors()
        )
        raise LesionsegError("bad_setting", f"A setting is not valid. {'; '.join(faults)}.") from None
