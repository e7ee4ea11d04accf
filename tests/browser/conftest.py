import os

import pytest

from tests.browser.lab import Lab, chromium, find_chromium


@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None:
        reason = "no Chromium found: install it, or set CHROMIUM to Chrome's or Chromium's path"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    """One JupyterLab for a test file, over a fresh copy of the course in `lab.folder`."""
    with Lab(browser, tmp_path_factory.mktemp("lectures")) as lab:
        yield lab
        assert lab.blocked == [], "the page tried to reach the network"
