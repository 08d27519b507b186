"""A real browser on the explorer's page, for the tests and the benchmark."""

import shutil
from contextlib import contextmanager

from pgmext.core import MAX_MEMORY
from pgmext.explorer import Explorer
from pgmext.io import find_network

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


def serve(name):
    return Explorer(find_network(name), name, 0, MAX_MEMORY)


def settle(page):
    """Wait until every answer on the page is current."""
    page.wait_for_selector(".card")
    page.wait_for_selector('[aria-busy="true"]', state="detached")


def card(page, caption):
    return page.get_by_role("group", name=caption, exact=True)


def state(page, caption, name):
    return card(page, caption).get_by_title(name, exact=True)
