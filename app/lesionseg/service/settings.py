"""The HTTP service's settings. docs/service.md lists them."""

from pathlib import Path

from pydantic import Field, SecretStr

from lesionseg.engine import EngineSettings


class Settings(EngineSettings):
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    api_keys: SecretStr = SecretStr("")
    api_keys_file: Path | None = None
    allow_no_keys: bool = False
