"""Headless Chromium, for the tests and the benchmark of the HTML report."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def chromium():
    """While it is open, this thread has an event loop, and so cannot start a run."""
    root = hasattr(os, "geteuid") and os.geteuid() == 0  # as whom Chromium cannot start in its sandbox
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=_FLAGS, chromium_sandbox=not root)
        try:
            yield browser
        finally:
            browser.close()
