"""The service's settings, from the environment or a `.env` file."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from io import StringIO
from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from dotenv import dotenv_values
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.analysis.files.text import decode
from app.github.app import Credentials
from app.model.errors import BadInput

PREFIX = "WARPWATCH_"
MAX_FILE_BYTES = 2**16
# Kubernetes sets these in every pod, for each Service whose name starts with `warpwatch`.
_FROM_KUBERNETES = re.compile(r"\w+_(SERVICE_(HOST|PORT\w*)=.*|PORT=\w+://.*|PORT_\d+_\w+=.*)")


def _default_data_dir() -> Path:
    if os.geteuid() == 0:
        return Path("/var/lib/warpwatch")  # Postgres's user could not enter root's home.
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "warpwatch"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, extra="ignore")

    app_id: int | None = None
    private_key: SecretStr | None = None
    private_key_file: Path | None = None
    webhook_secret: SecretStr | None = None
    client_id: str | None = None
    client_secret: SecretStr | None = None
    database_url: SecretStr | None = None
    data_dir: Path = Field(default_factory=_default_data_dir)
    public_url: str | None = None
    github_api_url: str = "https://api.github.com"
    retention_days: int = Field(default=90, ge=14, le=36_500)
    shadow: bool = False
    accounts: str = ""
    requests_per_minute: int = Field(default=600, ge=10)

    @field_validator("public_url", "github_api_url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("http://", "https://")):
            raise ValueError("it must start with https:// or http://")
        return url and url.rstrip("/")

    @field_validator("database_url")
    @classmethod
    def _postgres_address(cls, url: SecretStr | None) -> SecretStr | None:
        if url is None:
            return None
        scheme, separator, rest = url.get_secret_value().partition("://")
        if not separator or scheme.partition("+")[0] not in ("postgres", "postgresql"):
            raise ValueError("it must start with postgresql://")
        return SecretStr(f"postgresql://{rest}")

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    def credentials(self) -> Credentials | None:
        if self.private_key:
            name, key = "PRIVATE_KEY", self.private_key.get_secret_value().replace("\\n", "\n")
        elif self.private_key_file:
            name, key = "PRIVATE_KEY_FILE", _read(self.private_key_file.expanduser())
        else:
            return None
        if not _is_private_key(key):
            raise BadInput(f"{PREFIX}{name} does not hold the App's PEM private key")
        return None if self.app_id is None else Credentials(self.app_id, key)


@cache  # Checking an RSA key takes 50 ms.
def _is_private_key(text: str) -> bool:
    try:
        load_pem_private_key(text.encode(), password=None)
    except (ValueError, TypeError):
        return False
    return True


def load_settings(env_file: Path = Path(".env")) -> Settings:
    """Load the settings. An environment variable wins over the `.env` file."""
    written = dotenv_values(stream=StringIO(_read(env_file))) if env_file.is_file() else {}
    _refuse_unknown({**written, **os.environ})
    from_file = {
        name.upper().removeprefix(PREFIX).lower(): value
        for name, value in written.items()
        if value and name.upper().startswith(PREFIX) and not os.environ.get(name.upper())
    }
    try:
        return Settings(**from_file)  # type: ignore[arg-type]
    except ValidationError as invalid:
        error = invalid.errors()[0]
        cause = error["msg"].removeprefix("Value error, ")
        raise BadInput(f"{PREFIX}{str(error['loc'][0]).upper()}: {cause}") from None


def _refuse_unknown(variables: Mapping[str, str | None]) -> None:
    """Refuse a misspelt setting, which would otherwise leave its default in force."""
    known = [PREFIX + name.upper() for name in Settings.model_fields]
    for name, value in variables.items():
        is_ours = name.upper().startswith(PREFIX) and not _FROM_KUBERNETES.fullmatch(
            f"{name}={value}"
        )
        if is_ours and name.upper() not in known:
            (nearest,) = get_close_matches(name.upper(), known, n=1, cutoff=0)
            raise BadInput(f"{name} is not a setting. Did you mean {nearest}?")


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise BadInput(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 10} KiB")
    return decode(content)
