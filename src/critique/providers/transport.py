"""How both SDKs' clients are made."""

from types import ModuleType
from typing import Any

_CONNECT_SECONDS = 10.0
_CONNECTIONS = 10_000


def client_options(sdk: ModuleType) -> dict[str, Any]:
    """Retries, time limits and concurrency are the provider's business, so the SDK's own are lifted."""
    from urllib.request import getproxies

    import httpx2

    # aiohttp takes a third less CPU for a call, but it cannot use a SOCKS proxy.
    socks = any(url.startswith("socks") for url in getproxies().values())
    transport = sdk.DefaultAsyncHttpxClient if socks else sdk.DefaultAioHttpClient
    return {
        "http_client": transport(limits=httpx2.Limits(max_connections=_CONNECTIONS)),
        "max_retries": 0,
        "timeout": httpx2.Timeout(None, connect=_CONNECT_SECONDS),
    }


def forget_account(client: Any) -> None:
    """A client takes ids and extra headers from its vendor's variables, and would send them to any server."""
    client.organization = client.project = None
    client._custom_headers = {}
