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
