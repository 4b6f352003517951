import pytest

from harness import Project


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("slow") is None)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    print(project.logs())  # pytest shows it only for a test that failed
    project.close()


@pytest.fixture(scope="session")
def browser():
    from browser import chromium  # Only the tests that use it need selenium.
    with chromium() as driver:
        yield driver


@pytest.fixture
def page(browser):
    """The worker's one browser, at a laptop's size."""
    from browser import DESKTOP, emulate
    emulate(browser, DESKTOP)
    yield browser
    browser.get("about:blank")
