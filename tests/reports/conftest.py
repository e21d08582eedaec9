import shutil

import pytest

CHROMIUM_FLAGS = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def page():
    """A Playwright page in the system's Chromium."""
    playwright = pytest.importorskip("playwright.sync_api")
    executable_paths = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    executable_path = next(executable_paths, None)
    if not executable_path:
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=executable_path, args=CHROMIUM_FLAGS)
        yield browser.new_page(viewport={"width": 1400, "height": 2000})
        browser.close()
