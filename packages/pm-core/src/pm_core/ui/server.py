"""The web server: loopback only, behind a token, and deaf to other sites.

The token is the first part of every path. It is not a cookie, because a browser sends a cookie
to every port of a host, and so to whatever else is listening on this machine.
"""

import socket
from collections import defaultdict
from hmac import compare_digest

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from pm_core.refusal import Unavailable
from pm_core.ui.contract import Redirect, Upload, link
from pm_core.ui.pages import content_policy
from pm_core.ui.site import Html, Site

LOOPBACK = "127.0.0.1"
MAX_FORM_BYTES = 2**30
MAX_FIELD_BYTES = 2**24
MAX_FIELDS = 1000
"""Of a form; and as many files."""

_UNREADABLE_FORM = (
    f"The form could not be read. It may have up to {MAX_FIELDS:,} files, and as many fields of "
    "up to 16 MiB each. Nothing was written."
)


def listen(port: int) -> socket.socket:
    """A listening socket on loopback. Port 0 is any that is free."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError:
        raise Unavailable(
            "port_unavailable",
            "port: it is in use, or may not be listened on.",
            "Leave out --port to get a free one.",
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def objection(method: str, path: str, headers: Headers, token: str) -> tuple[int, str] | None:
    """Why a request is turned away, if it is. Any port will do, since a tunnel may change it."""
    host = headers.get("host", "")
    if host.partition(":")[0] not in (LOOPBACK, "localhost"):
        return 403, "This server answers only to 127.0.0.1 and localhost."
    if not compare_digest(path.partition("/")[0].encode(), token.encode()):
        return 403, "Open the whole address that `pm ui` printed. It changes each time it starts."
    if headers.get("origin", None if method == "POST" else f"http://{host}") != f"http://{host}":
        return 403, "This server takes requests only from its own pages."
    length = headers.get("content-length", "")
    if method == "POST" and not (length.isdecimal() and int(length) <= MAX_FORM_BYTES):
        return 413, "A form must state its size, of at most 1 GiB. Nothing was written."
    return None


def application(site: Site, token: str) -> Starlette:
    """Views run one at a time on the server's own thread, which the ledger's connection needs."""
    safety = {
        "Content-Security-Policy": f"{content_policy()}; frame-ancestors 'none'",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }

    async def respond(request: Request) -> Response:
        path = request.path_params["path"]
        if refused := objection(request.method, path, request.headers, token):
            return PlainTextResponse(refused[1], refused[0], safety)
        steps = path.split("/")[1:]
        if len(steps) != 2:
            return RedirectResponse(f"/{token}/tracker/home", 303, safety)
        package, view = steps
        if request.method != "POST":
            query = request.query_params
            found = site.answer(package, view, {name: query.getlist(name) for name in query})
        elif form := await _form(request):
            found = site.answer(package, view, *form)
        else:
            return PlainTextResponse(_UNREADABLE_FORM, 400, safety)
        if isinstance(found, Html):
            return HTMLResponse(found.text, found.status, safety)
        return RedirectResponse(_address(found), 303, safety)

    return Starlette(routes=[Route("/{path:path}", respond, methods=["GET", "POST"])])


async def _form(request: Request) -> tuple[dict[str, list[str]], dict[str, list[Upload]]] | None:
    """A form's fields and files, or None if it is malformed, cut short or past a limit."""
    fields, files = defaultdict(list), defaultdict(list)
    try:
        async with request.form(
            max_files=MAX_FIELDS, max_fields=MAX_FIELDS, max_part_size=MAX_FIELD_BYTES
        ) as form:
            for name, value in form.multi_items():
                if isinstance(value, str):
                    fields[name].append(value.replace("\r\n", "\n"))
                elif value.filename:
                    files[name].append(Upload(value.filename, await value.read()))
    except (HTTPException, ClientDisconnect, ValueError):
        return None
    return dict(fields), dict(files)


def _address(redirect: Redirect) -> str:
    told = link("", notice=redirect.notice, warning=redirect.warning)
    return redirect.address + (told.replace("?", "&") if "?" in redirect.address else told)


def serve(site: Site, listener: socket.socket, token: str) -> None:
    """Serve until interrupted. There is no access log, which would hold the token."""
    settings = uvicorn.Config(
        application(site, token),
        log_level="error",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(settings).run([listener])
