"""`lightdal serve`: the socket, the token, and the application that uvicorn runs."""

import json
import logging
import secrets
import socket
import sys
from functools import partial
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from lightdal.errors import InputError, require_range
from lightdal.project.identity import identity
from lightdal.project.learning.choosing import Chooser
from lightdal.project.page.guard import Guard, is_loopback
from lightdal.project.page.routes import ROUTES, Handler, Overtaken, Site
from lightdal.project.page.wire import Body
from lightdal.project.workspace import Workspace
from lightdal.storage import PathLike, cache_folder, fingerprint, replacing

log = logging.getLogger(__name__)
STATIC = Path(__file__).with_name("static")
SWITCH_SECONDS = 0.0002
"""A request waits this long for a refit's thread at each of its hundred calls into SQLite."""


def serve(
    folder: PathLike,
    port: int = 8417,
    host: str = "127.0.0.1",
    *,
    strategy: str | None = None,
    policy: PathLike | None = None,
    overlap: float = 0.0,
    new_token: bool = False,
) -> None:
    """Print the page's address, and serve it until Ctrl-C.

    Args:
        port: 0 takes any free one.
        overlap: The share of each person's sentences that somebody else has labelled too.
        new_token: Addresses that were given out before stop working.
    """
    require_range("the port", port, 0, 65535)
    require_range("the overlap", overlap, 0, 1)
    Chooser(strategy, policy)  # A wrong name is refused now, and not at the first sentence.
    with _listen(host, port) as listener, Workspace(folder, live=True) as space:
        choose = partial(space.next_batch, strategy=strategy, policy=policy, overlap=overlap)
        site = Site(space, Path(folder).resolve().name, identity(space), choose)
        token = _token(Path(folder), site.identity, new_token)
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        print(f"http://{name}:{listener.getsockname()[1]}/?token={token}", flush=True)
        log.info("Open that address in a browser. Ctrl-C stops the server.")
        if not is_loopback(host):
            log.warning("Other machines can reach it, and what they send is not encrypted.")
        config = uvicorn.Config(
            Guard(application(site, token), token, host),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=5,
        )
        interval = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_SECONDS)
        try:
            uvicorn.Server(config).run([listener])
        except KeyboardInterrupt:  # The way to stop it, and no failure.
            log.info("Stopped. Every answer that the page showed as saved is kept.")
        finally:
            sys.setswitchinterval(interval)


def application(site: Site, token: str) -> Starlette:
    index = (STATIC / "index.html").read_text("utf-8").replace("{token}", token)
    api = [
        Route(f"/{token}/api/{name}", partial(_respond, site, handler), methods=["POST"])
        for name, handler in ROUTES.items()
    ]
    files = Mount(f"/{token}/static", StaticFiles(directory=STATIC))
    return Starlette(routes=[Route("/", lambda _: HTMLResponse(index)), *api, files])


async def _respond(site: Site, handler: Handler, request: Request) -> Response:
    """The page gives up on a request that got 400 or 409, and keeps an answer that got 503."""

    def work(sent: bytes) -> str:
        return json.dumps(handler(site, Body.of(sent)))

    try:
        reply = await run_in_threadpool(work, await request.body())
    except Overtaken as error:
        return PlainTextResponse(str(error), 409)
    except (InputError, ClientDisconnect) as error:
        return PlainTextResponse(str(error).encode(errors="replace"), 400)
    except OSError as error:
        log.error("%s", error)
        return PlainTextResponse(str(error).encode(errors="replace"), 503)
    return Response(reply, media_type="application/json")


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise InputError(
            f"cannot listen on port {port} of {host}: {error}. Choose another --port or --host."
        ) from None
    # Otherwise the body of each response waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _token(folder: Path, project: str, renew: bool) -> str:
    """It outlives the server, so that an open page can go on after a restart.

    It is kept outside the project, whose folder may be copied or published.
    """
    path = cache_folder() / "tokens" / fingerprint([str(folder.resolve()), project])
    if renew or not path.is_file():
        with replacing(path) as draft:
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_hex(20), "ascii")
    return path.read_text("ascii")
