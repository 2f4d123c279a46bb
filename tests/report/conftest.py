import shutil

import pytest
from playwright.sync_api import sync_playwright

import dome

FAULTY = {
    "steps": 120,
    "fusion": {"method": "dome"},
    "network": {"drop": 0.0},
    "faults": [
        {"kind": "crash", "robots": [2], "at": 3.0, "until": 5.0},
        {"kind": "partition", "robots": [0], "at": 7.0, "until": 9.0},
    ],
    "expect": {"max_mean_error": 0.001, "min_availability": 0.5},
}


@pytest.fixture(scope="session")
def faulty_run(tmp_path_factory):
    return dome.run(FAULTY, engine="batch", out=tmp_path_factory.mktemp("faulty"))


@pytest.fixture(scope="session")
def search_run(tmp_path_factory):
    return dome.run("search", set={"steps": 20}, engine="batch", out=tmp_path_factory.mktemp("s"))


# Playwright keeps an event loop running, which must be gone before other modules' asyncio tests.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need Chromium on PATH: apt-get install chromium"
    only_loopback = [
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=only_loopback)


@pytest.fixture
def page(browser):
    """A page on which any script error, blocked resource or request to elsewhere fails the test."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda line: "400 (Bad" in line.text or problems.append(line.text))
    local = ("file:", "data:", "http://127.0.0.1:")
    page.on("request", lambda sent: sent.url.startswith(local) or problems.append(sent.url))
    yield page
    page.close()
    assert not problems


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.system)
