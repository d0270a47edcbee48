"""What every request must pass, and the headers of every response."""

import hmac
import socket
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

REQUEST_BYTES = 2_000_000
UPLOAD_BYTES = 28_000_000
"""A file of 20 MB, in base 64."""
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
NO_TOKEN = "Open the whole address that `lightdal serve` printed, with its token."


@dataclass
class Guard:
    """The page is at `/?token=TOKEN`, and all else under `/TOKEN/`.

    A cookie would not do, since browsers send it to every other port of the machine too.
    """

    app: ASGIApp
    token: str
    host: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope))
        app = PlainTextResponse(refusal[1], refusal[0]) if refusal else self.app
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "")
        if not self._is_ours(host):
            return 403, "This server does not go by that name: use its address, or give --host."
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return 403, "Requests from other sites are refused."
        given = path[1:].partition("/")[0] or request.query_params.get("token", "")
        if not hmac.compare_digest(given.encode(errors="replace"), self.token.encode()):
            return 403, NO_TOKEN
        if "transfer-encoding" in headers:
            return 411, "A request must state its length."
        limit = UPLOAD_BYTES if path.endswith("/api/add") else REQUEST_BYTES
        if int(headers.get("content-length", 0)) > limit:
            return 413, f"The request is larger than the limit of {limit // 10**6} MB."
        return None

    def _is_ours(self, host: str) -> bool:
        """Any other name may be a foreign site's, which its owner has pointed at this machine."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name == self.host.lower() or is_loopback(name):
                return True
            return not is_loopback(self.host) and (
                name == socket.gethostname().lower() or bool(ip_address(name))
            )
        except ValueError:
            return False


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
