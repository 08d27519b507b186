import asyncio
import json
import os
import socket
import subprocess
import sys
import time
import types
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

import pgmext as px
from pgmext.explorer import workers
from pgmext.explorer.server import MOST_BYTES


def request(url, path="/", body=None, **headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
    try:
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read(), response.headers
    finally:
        connection.close()


@pytest.mark.parametrize("body", [None, b"{}"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "localhost.example.com"},
        {"Host": "example.com", "Origin": "http://example.com"},
        {"Origin": "http://example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_foreign_hosts_and_origins_are_refused(asia, headers, body):
    path = "/outline" if body else "/"
    assert request(asia.url, path, body, Origin=asia.url.rstrip("/"))[0] == 200
    assert request(asia.url, path, body, **headers)[0] == 403


def test_it_listens_on_loopback_only(asia):
    request(asia.url)
    addresses = [s.getsockname()[0] for server in asia._server.servers for s in server.sockets]
    assert addresses == ["127.0.0.1"]


@pytest.mark.parametrize("path", ["/../server.py", "/%2e%2e/server.py", "/server.py", "/outline"])
def test_only_the_pages_files_are_served(asia, path):
    assert request(asia.url, path)[0] == 404


def test_only_questions_can_be_asked(asia):
    assert request(asia.url, "/_query", b"{}")[0] == 404


def test_the_page_may_load_nothing_from_elsewhere(asia):
    policy = request(asia.url)[2]["Content-Security-Policy"]
    sources = {word for rule in policy.split("; ") for word in rule.split()[1:]}
    assert policy.startswith("default-src 'none'")
    assert sources == {"'none'", "'self'", "'script'"}


@pytest.mark.parametrize("send", [bytes, lambda body: iter([body])], ids=["whole", "chunked"])
def test_a_request_is_limited_in_size(asia, send):
    bodies = (send(b"{}".ljust(size)) for size in (MOST_BYTES, MOST_BYTES + 1))
    assert [request(asia.url, "/beliefs", body)[0] for body in bodies] == [200, 413]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff",
        b"[]",
        pytest.param(b"[" * 100_000, id="nested"),
        b'{"file": "asia.bif"}',
        b'{"evidence": 3}',
        b'{"evidence": [["smoke", null]]}',
        b'{"evidence": [["smoke", [["yes"]]]]}',
        b'{"evidence": [["smoke", {"yes": NaN, "no": 1}]]}',
        pytest.param(b'{"evidence": [["smoke", {"no": 1, "yes": 1%s}]]}' % (b"0" * 400), id="huge"),
        b'{"do": [["smoke", {}]]}',
        b'{"boxes": [["smoke", -1, 1e999]]}',
    ],
)
def test_a_malformed_question_gets_a_message(asia, body):
    status, content, _ = request(asia.url, "/beliefs", body)
    assert (status, list(json.loads(content))) == (422, ["error"])


def test_slow_and_crashed_questions_give_way_to_the_next(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE", 0)
    answers = types.SimpleNamespace(
        slow=lambda _: time.sleep(600), crash=lambda _: os._exit(1), quick=lambda _: "answered"
    )

    async def ask_in_turn():
        worker, replies = workers.Worker(answers), []
        for question in ("slow", "crash", "quick"):
            looks = []

            async def abandoned(question=question, looks=looks):
                looks.append(True)
                return question == "slow" and len(looks) > 1

            replies.append(await worker.ask(question, b"{}", abandoned))
        worker.stop()
        return replies

    assert [status for status, _ in asyncio.run(ask_in_turn())] == [503, 500, 200]


def test_a_notebook_gets_a_frame_at_once_and_closing_frees_the_port(awkward, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    monkeypatch.setattr("pgmext.explorer.launch.open_browser", pytest.fail)
    with px.explore(awkward, port=0) as explorer:
        assert f'src="{explorer.url}?' in explorer._repr_html_()
        assert request(explorer.url)[0] == 200
    socket.create_server(("127.0.0.1", urlsplit(explorer.url).port)).close()


def test_a_port_in_use_is_refused(asia, cli):
    outcome = cli("explore", "asia", "--no-browser", "--port", urlsplit(asia.url).port)
    assert (outcome.status, "is in use" in outcome.err) == (2, True)


@pytest.mark.skipif(os.name == "nt", reason="a terminated process gets no signal there")
def test_the_command_prints_its_address_first_and_stops_quietly():
    command = [sys.executable, "-c", "from pgmext.cli import main; main()", "explore", "asia"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--port", "0", "--no-browser"], **pipes) as process:
        try:
            status = request(process.stdout.readline().strip(), "/beliefs", b"{}")[0]
        finally:
            process.terminate()
        _, errors = process.communicate(timeout=60)  # a worker left behind would hold the pipes
    assert (status, process.returncode, errors) == (200, 0, "")
