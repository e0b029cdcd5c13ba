"""What a failed request means for the next one."""

import re
from enum import Enum, auto
from typing import NamedTuple

from critique.providers.fields import table, text
from critique.providers.retries import retry_after

_CREDIT_CODE = re.compile(r"insufficient_quota|credit_balance|spend_limit|billing_error|budget_exceeded")
_CREDIT_MESSAGE = re.compile(
    r"(your )?credit balance is too low|you have reached your .{0,30}usage limits", re.I
)
_MODEL_CODE = re.compile(r"model_not_found|invalid_model\b")
_MODEL_MESSAGE = re.compile(r".{0,40}(invalid model|unknown model|is not a valid model)", re.I)
# By name, so that neither library is imported before it is needed.
_NO_CONNECTION = {
    *("ClientConnectorError", "ConnectionTimeoutError", "ClientHttpProxyError"),  # aiohttp
    *("ConnectError", "ConnectTimeout", "ProxyError"),  # httpcore2
}
_HTML_TITLE = re.compile(r"\s*<.{0,2000}?<title>([^<]*)", re.IGNORECASE | re.DOTALL)


class Kind(Enum):
    PASSING = auto()
    RATE_LIMIT = auto()
    NO_CONNECTION = auto()
    INVALID = auto()
    """The server will not take this request as it is, though it might without the reply's shape."""
    REFUSED = auto()
    FORBIDDEN = auto()
    NOT_FOUND = auto()
    BAD_KEY = auto()
    NO_CREDIT = auto()


RETRIED = (Kind.PASSING, Kind.RATE_LIMIT, Kind.NO_CONNECTION)
_BY_STATUS = {
    400: Kind.INVALID,
    401: Kind.BAD_KEY,
    402: Kind.NO_CREDIT,
    403: Kind.FORBIDDEN,
    404: Kind.NOT_FOUND,
    405: Kind.NOT_FOUND,
    408: Kind.PASSING,
    422: Kind.INVALID,
    429: Kind.RATE_LIMIT,
}


class Fault(NamedTuple):
    kind: Kind
    message: str
    retry_after: float | None = None
    lost: bool = False
    """The request went out and no answer came, so it may be billed."""


def fault_of(error: BaseException) -> Fault:
    """Of anything that an SDK raises."""
    response = getattr(error, "response", None)
    if response is not None and (status := getattr(error, "status_code", None)):
        body = getattr(error, "body", None)
        message = f"HTTP {status}: {_message(body) or 'no details'}"
        return Fault(_kind(status, body), message, retry_after(response.headers))
    error = _transport_error(error)
    names = {kind.__name__ for kind in type(error).__mro__}
    sent = not names & _NO_CONNECTION
    return Fault(Kind.PASSING if sent else Kind.NO_CONNECTION, describe(error), lost=sent)


def fault_in(body: object, wait: float | None = None) -> Fault:
    """Of a 200 that holds no reply. Gateways send their errors that way, with the status as the code."""
    if not (reported := table(body).get("error")):
        return Fault(Kind.PASSING, "the server's answer is not a model's reply; check the base URL", wait)
    code = table(reported).get("code")
    status = code if isinstance(code, int) and 400 <= code < 600 else 500
    return Fault(_kind(status, body), f"the server reported {_message(body)}", wait)


def describe(error: BaseException) -> str:
    said, cause = str(error), str(error.__cause__ or "")
    return f"{type(error).__name__}: {said}" + ("" if cause.rpartition("] ")[2] in said else f" ({cause})")


def _kind(status: int, body: object) -> Kind:
    # Only codes and the start of the message count: the rest may quote a schema with a `credit_balance`.
    codes, message = " ".join(_codes(body)), _message(body)
    if _CREDIT_CODE.search(codes) or _CREDIT_MESSAGE.match(message):
        return Kind.NO_CREDIT
    if "invalid_api_key" in codes:
        return Kind.BAD_KEY
    if status < 500 and (_MODEL_CODE.search(codes) or _MODEL_MESSAGE.match(message)):
        return Kind.NOT_FOUND
    return _BY_STATUS.get(status, Kind.PASSING if status >= 500 else Kind.REFUSED)


def _codes(body: object) -> list[str]:
    error = table(table(body).get("error") or body)  # OpenAI's SDK unwraps it, and Anthropic's does not
    return [
        text(error.get("code")),
        text(error.get("type")),
        text(table(error.get("details")).get("error_code")),
    ]


def _message(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    message = str(body or "")
    return page[1].strip() if (page := _HTML_TITLE.match(message)) else message


def _transport_error(error: BaseException) -> BaseException:
    """The SDKs' wrappers blur it: one reports a reset as a time-out, the other as a failure to connect."""
    while error.__cause__ and not type(error).__module__.startswith(("aiohttp", "httpcore2")):
        error = error.__cause__
    return error
