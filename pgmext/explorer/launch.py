"""Starting and stopping the explorer's server, which runs in a thread of the user's process."""

import secrets
import socket
import sys
import time
import webbrowser
from contextlib import suppress
from threading import Thread

from pgmext.core import Network, PgmextError, require, whole_number
from pgmext.engine import ModelOrEngine, as_engine

USUAL_PORT = 8737  # the same each time, so that bookmarks work
_NEEDED = ("uvicorn", "starlette", "loky", "pygraphviz")


class Explorer:
    """A running page, as `explore` returns it. A notebook shows it, and ``with`` closes it.

    Attributes
    ----------
    url : str
    """

    def __init__(self, network: Network, source: str, port: int | None, max_memory: float) -> None:
        uvicorn, *_ = (require(name, "explore") for name in _NEEDED)
        from pgmext.explorer.answers import Answers
        from pgmext.explorer.server import application

        self._frame_key = secrets.token_urlsafe()
        app = application(Answers(network, source, max_memory), self._frame_key)
        listener = _listen(port)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", loop="asyncio")
        self._app, self._server = app, uvicorn.Server(config)
        self._thread = Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Serve until Ctrl-C, and then close."""
        with self, suppress(KeyboardInterrupt):
            while self._thread.is_alive():
                time.sleep(0.5)  # an interrupted join would take the thread for ended

    def close(self) -> None:
        """Stop the server, and any question that it is working on."""
        self._app.state.closing = self._server.should_exit = True
        self._thread.join()

    def __enter__(self) -> "Explorer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Explorer at {self.url}>"

    def _repr_html_(self) -> str:
        look = 'style="width: 100%; height: 720px; border: 1px solid #8884; border-radius: 8px"'
        address = f"{self.url}?{self._frame_key}"
        return f'<iframe title="pgmext" src="{address}" allow="clipboard-write" {look}></iframe>'


def explore(
    model: ModelOrEngine,
    *,
    port: int | None = None,
    browser: bool | None = None,
    block: bool | None = None,
    max_memory: float | None = None,
) -> Explorer:
    """Show a network on a page where findings are clicked, and answers come with their reasons.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
        Or a Markov network; `unroll` a dynamic one. The page shows the model as it is now.
    port : int, optional
        By default 8737 if that is free. 0 takes any free port. Only this computer can connect.
    browser : bool, optional
        Whether to open the page in a browser. By default, everywhere but in a notebook.
    block : bool, optional
        Whether to print the address and serve until Ctrl-C. By default only a script does.
    max_memory : float
        The most bytes that a question may need.

    Returns
    -------
    Explorer
        With ``url`` and ``close()``. As the last value of a notebook's cell, it shows the page.

    See Also
    --------
    explain, next_measurement, trace_dseparation : What the page shows.

    Examples
    --------
    >>> import pgmext as px
    >>> with explore(px.example_network("asia"), browser=False, block=False) as page:
    ...     print(page.url)
    http://127.0.0.1:.../
    """
    engine = as_engine(model, max_memory, markov=True)
    explorer = Explorer(engine.network, "", port, engine.max_memory)
    notebook = "ipykernel" in sys.modules
    if not notebook if browser is None else browser:
        open_browser(explorer.url)
    if not (notebook or hasattr(sys, "ps1") or sys.flags.interactive) if block is None else block:
        print(explorer.url, flush=True)
        explorer.wait()
    return explorer


def open_browser(url: str) -> None:
    """In a thread, because some browsers do not return until they are closed."""
    Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def _listen(port: int | None) -> socket.socket:
    if port is not None and whole_number(port, "port") > 65535:
        raise PgmextError(f"port must be at most 65535, not {port}.")
    try:
        listener = socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise PgmextError(f"Port {port} is in use or reserved. Port 0 takes a free one.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or answers wait 40 ms
    return listener
