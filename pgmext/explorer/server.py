"""The explorer over HTTP: the page's files, and a POST of JSON for each question.

A page from elsewhere can make a browser send requests here, under its own Origin or, by rebinding
its name to this address, under its own Host. Both are refused. Nor may it frame the page:
that takes a key in the address, which only the notebook's cell is given.
"""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import resources
from pathlib import PurePath

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from pgmext.explorer.answers import Answers
from pgmext.explorer.workers import Worker, refusal

MOST_BYTES = 2**20
# The questions of a group take turns in one process, and never wait for another group's.
_GROUPS = [
    ("beliefs",),
    ("outline", "layout", "reading", "trace", "python"),
    ("explanation", "measurement"),
    ("check", "report"),
]
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def application(answers: Answers, frame_key: str) -> Starlette:
    """The server. It reads its files here, once, so no request ever reaches the disk."""
    files = {
        f.name: f.read_bytes() for f in resources.files(__package__).joinpath("page").iterdir()
    }
    workers = [Worker(answers) for _ in _GROUPS]
    asked_of = {name: w for w, group in zip(workers, _GROUPS, strict=True) for name in group}

    async def reply(request: Request) -> tuple[int, bytes]:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        local = re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host)
        if not local or origin not in (None, f"http://{host}"):
            return refusal(403, "Only the explorer's own page, on this computer, may ask.")
        name = request.path_params["name"] or "index.html"
        if request.method != "POST":
            return (200, files[name]) if name in files else refusal(404, "There is no such page.")
        if name not in asked_of:
            return refusal(404, "There is no such question.")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                return refusal(413, f"A question may take at most {MOST_BYTES:,} bytes.")

        async def abandoned() -> bool:
            return request.app.state.closing or await request.is_disconnected()

        return await asked_of[name].ask(name, bytes(body), abandoned)

    async def respond(request: Request) -> Response:
        try:
            status, content = await reply(request)
        except ClientDisconnect:  # the page moved on while it was still asking
            return Response(status_code=400)
        suffix = PurePath(request.path_params["name"] or "index.html").suffix
        kind = _TYPES.get(suffix) if status == 200 else None
        framing = {} if frame_key in request.query_params else {"X-Frame-Options": "DENY"}
        return Response(content, status, _HEADERS | framing, kind or "application/json")

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        for worker in workers[:-1]:
            worker.start()
        yield
        for worker in workers:
            worker.stop()

    app = Starlette(
        routes=[Route("/{name:path}", respond, methods=["GET", "POST"])], lifespan=lifespan
    )
    app.state.closing = False
    return app
