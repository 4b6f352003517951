"""Each sandbox's own network. Every server is the test's own, in a network that it has made."""

import pytest

from internet import PRIVATE, PUBLIC, Internet

CURL = "curl --silent --show-error --fail --max-time 60"


@pytest.fixture
def project(tmp_path):
    project = Internet(tmp_path)
    yield project
    print(project.logs())
    project.close()


def configure(project, **keys):
    sandbox = {"network": "private", "write": [str(project.shared)], **keys.pop("sandbox", {})}
    project.configure(sandbox=sandbox, **keys)


def visit(*urls):
    """Shell that leaves in `visits` a line for each URL: the page, or "refused"."""
    return "\n".join(f"({CURL} {url} || echo refused) >> visits" for url in urls)


def visits(project):
    return project.git("show", "main:visits").splitlines()


def test_an_agent_reaches_what_is_listed_and_nothing_else(project):
    public = project.serve(PUBLIC, 80)
    project.serve(PUBLIC, 443, tls=True)
    hidden = [project.serve(PRIVATE, 80), project.serve("127.0.0.1", 8001)]
    project.serve("127.0.0.1", 8002)
    configure(project, sandbox={"hosts": ["docs.example.com", "*.example.org"], "ports": [8002]})
    allowed = ["http://docs.example.com", "https://docs.example.com", "https://api.example.org",
               "http://localhost:8002"]
    refused = ["http://evil.example.com", "https://evil.example.com", "http://intranet.example.com",
               f"http://{PRIVATE}", f"--noproxy '*' http://{PUBLIC}", "http://localhost:8001",
               "--noproxy '' http://127.0.0.1:8001", "http://rebound.example.org:8001"]

    project.cli("run", project.brief("look", visit(*allowed, *refused)
                                     + "\ncurl --silent http://evil.example.com > told"))

    assert visits(project) == [*(f"hello from {url.partition('//')[2]}" for url in allowed),
                               *["refused"] * len(refused)]
    assert len(public) == 1 and hidden == [[], []]
    assert "evil.example.com is not allowed" in project.git("show", "main:told")
