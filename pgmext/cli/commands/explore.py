"""``pgmext explore``."""

import signal
from typing import Annotated

import typer

from pgmext.cli.options import DEFAULT_MEMORY, MaxMemoryOption, NetworkArgument, open_network


def explore(
    network: NetworkArgument,
    port: Annotated[
        int | None, typer.Option(help="0 takes a free one. Default: 8737, if that is free.")
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
) -> None:
    """Open a network in the browser: click a finding, and see the answer and the reason."""
    from pgmext.explorer.launch import Explorer, open_browser

    explorer = Explorer(open_network(network), network, port, max_memory)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so the workers are stopped too
    print(explorer.url, "Press Ctrl-C to stop.", sep="\n", flush=True)
    if not no_browser:
        open_browser(explorer.url)
    explorer.wait()
