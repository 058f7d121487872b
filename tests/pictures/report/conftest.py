"""A real browser for the report's tests."""

import shutil

import pytest
from reports import NARROW, WIDE


@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def tab(browser):
    """One for each width, kept since a new one costs more than most tests."""
    tabs = {}

    def tab(width):
        if width not in tabs:
            tabs[width] = browser.new_page(offline=True, has_touch=width == NARROW)
            tabs[width].set_default_timeout(15_000)
        return tabs[width]

    return tab


@pytest.fixture
def show(tab, tmp_path):
    """Opens a report. Any console message, script error or request for another file fails the test."""
    files, trouble, used = [], [], set()
    listeners = {
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(str(error)),
        "request": lambda request: request.url in files or trouble.append(request.url),
    }

    def show(html, width=WIDE, media="screen"):
        page, file = tab(width), tmp_path / f"report-{len(files)}.html"
        if page not in used:
            used.add(page)
            for event, listener in listeners.items():
                page.on(event, listener)
        file.write_text(html, encoding="utf-8")
        files.append(file.as_uri())
        page.set_viewport_size({"width": width, "height": 850})
        page.emulate_media(media=media)
        page.goto(file.as_uri())
        return page

    yield show
    for page in used:
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
    assert trouble == []
