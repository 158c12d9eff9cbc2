import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.driver import PHOTO, Driver
from tests.support import program

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright's event loop would keep other tests from running their own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser):
    """Fails the test on a script error or a breach of the content security policy."""
    faults = []
    with browser.new_context(viewport={"width": 1300, "height": 860}, has_touch=True) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults


@pytest.fixture
def ui(page, server):
    page.goto(server.url)
    return Driver(page)


@pytest.fixture(scope="session")
def automatic(client):
    """The reply that the page gets for PHOTO."""
    return client.post("/segment?scale=ruler&row=true", content=PHOTO).json()
