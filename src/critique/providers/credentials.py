"""Keys and base URLs, from the environment, a `.env` file or a key file."""

import io
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from dotenv import dotenv_values

from critique.errors import InputError
from critique.providers.vendors import Service
from critique.textfile import read_text, user_path


@dataclass(frozen=True)
class Credentials:
    key: str = field(repr=False)
    base_url: str = field(repr=False)


class Environment:
    """The process's variables, and beneath them those of `.env` in the current folder."""

    def has_key(self, service: Service) -> bool:
        variable = service.key_variable
        return variable is None or self._first(variable, f"{variable}_FILE") is not None

    def credentials(self, service: Service) -> Credentials:
        return Credentials(self._key(service), self._base_url(service))

    def _key(self, service: Service) -> str:
        variable = service.key_variable
        if variable is None:
            return "no-key"  # given none, an SDK would take its vendor's from the environment
        found = self._first(variable, f"{variable}_FILE")
        if found is None:
            raise InputError(
                f"{service.name} needs a key: set {variable} or {variable}_FILE, or put it in .env"
            )
        source, key = found
        if source != variable:
            try:
                key = read_text(user_path(key)).strip()
            except InputError as error:
                # People put the key itself in this variable by mistake, so its value is not repeated.
                cause = getattr(error.__cause__, "strerror", "it is too large")
                raise InputError(f"cannot read the file that {source} names: {cause}") from None
        if not (key and key.isascii() and key.isprintable() and " " not in key):
            raise InputError(f"{source} must give just the key: one word of ASCII characters")
        return key

    def _base_url(self, service: Service) -> str:
        found = self._first(service.url_variable) if service.url_variable else None
        url = found[1] if found else service.default_url
        if not is_url(url):
            raise InputError(f"{service.url_variable} must be a URL that starts with http:// or https://")
        if service.api.name == "openai" and "@" in urlsplit(url).netloc:  # both would go in one header
            raise InputError(f"{service.url_variable} cannot hold a user or a password beside the key")
        return url

    def _first(self, *names: str) -> tuple[str, str] | None:
        """The first of these variables that is set and not blank."""
        for look_up in (os.environ.get, lambda name: self._dotenv.get(name)):
            for name in names:
                if value := (look_up(name) or "").strip():
                    return name, value
        return None

    @cached_property
    def _dotenv(self) -> dict[str, str | None]:
        path = Path(".env")
        if not path.exists() or path.is_dir():  # a folder of that name is someone's virtual environment
            return {}
        return dotenv_values(stream=io.StringIO(read_text(path)))


def is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
