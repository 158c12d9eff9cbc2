"""`LESIONSEG_*` settings. docs/service.md lists them."""

import os
from pathlib import Path

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from lesionseg.errors import LesionsegError
from lesionseg.reading.limits import MAX_BYTES, MAX_PIXELS
from lesionseg.runtime.cpus import available_cpus

PREFIX = "LESIONSEG_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    api_keys: SecretStr = SecretStr("")
    api_keys_file: Path | None = None
    allow_no_keys: bool = False
    models_dir: Path | None = None
    threads: int = Field(default_factory=available_cpus, gt=0)
    max_bytes: int = Field(default=MAX_BYTES, gt=0)
    max_pixels: int = Field(default=MAX_PIXELS, gt=0)
    max_queue: int = Field(default=32, ge=0)
    max_held_bytes: int = Field(default=400_000_000, gt=0)
    stall_timeout_s: float = Field(default=20, gt=0)
    upload_timeout_s: float = Field(default=300, gt=0)


def read_settings(**overrides: object) -> Settings:
    """Stop on a misspelt name too: `LESIONSEG_API_KEY` would otherwise leave the service open."""
    known = {f"{PREFIX}{name}".upper() for name in Settings.model_fields}
    if unknown := sorted(name for name in map(str.upper, os.environ) if name.startswith(PREFIX) and name not in known):
        message = f"There is no setting {', '.join(unknown)}. The settings are {', '.join(sorted(known))}."
        raise LesionsegError("bad_setting", message)
    try:
        settings = Settings(**{name: value for name, value in overrides.items() if value is not None})  # type: ignore[arg-type]
    except ValidationError as error:
        faults = (f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise LesionsegError("bad_setting", f"A setting is not valid. {'; '.join(faults)}.") from None
    if settings.max_held_bytes < settings.max_bytes:
        raise LesionsegError("bad_setting", f"{PREFIX}MAX_HELD_BYTES must be at least {PREFIX}MAX_BYTES.")
    return settings
