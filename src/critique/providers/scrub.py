"""Make what came from outside fit to be stored."""

import os
import re
from collections.abc import Collection

from critique.errors import first_line
from critique.records import Reply

# Shorter "keys" are the placeholders that local servers take, and hiding them would mangle replies.
_SHORTEST_SECRET = 12


def environment_secrets() -> list[str]:
    """A plug-in has the whole environment, and its errors may quote any of it."""
    secret = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
    return [value for name, value in os.environ.items() if secret.search(name)]


def scrubbed(reply: Reply, secrets: Collection[str]) -> Reply:
    return reply.model_copy(
        update={
            "text": without_secrets(reply.text, secrets),
            "error": reply.error and first_line(without_secrets(reply.error, secrets)),
            "model": reply.model and without_secrets(reply.model, secrets),
        }
    )


def without_secrets(text: str, secrets: Collection[str]) -> str:
    """Some servers echo the key. Lone surrogates go too, since UTF-8 cannot hold them."""
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[key]")
    return text.encode(errors="replace").decode()
