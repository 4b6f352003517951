"""The gateway's own TLS to a model. Every server is the test's own, in a network of its own."""

import contextlib
import hashlib
import select

import pytest

from harness import wait_for
from internet import PUBLIC, Internet, Page
from test_lanes_limits import ALONE, preset

KEY = "dummy-key-0123456789abcdef"
CALL = ('curl --silent --no-buffer --max-time 60 --header "x-api-key: $ANTHROPIC_API_KEY" '
        '"$ANTHROPIC_BASE_URL/v1/messages"')
# More than any buffer on the way holds, in each direction.
LARGE = 5_000_000


@pytest.fixture
def project(tmp_path):
    project = Internet(tmp_path)
    yield project
    print(project.logs())
    project.close()


def streaming_model(first_event_arrived):
    class Stream(Page):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.server.seen.append((self.path, self.headers, body))
            self.send_response(200)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            self.send_chunk(b"first\n")
            wait_for(first_event_arrived, "the first event to arrive before the rest is sent")
            self.send_chunk(body)
            self.send_chunk(b"")

        def send_chunk(self, data):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    return Stream


def tunnel_to(far, address):
    class Tunnel(Page):
        def do_CONNECT(self):
            self.server.seen.append((self.path, self.headers, b""))
            far.connect(address)
            self.send_response(200)
            self.end_headers()
            self.close_connection = True
            other_end = {self.connection: far, far: self.connection}
            with far, contextlib.suppress(ConnectionError):
                while data := (ready := select.select(other_end, [], [])[0][0]).recv(65536):
                    other_end[ready].sendall(data)

    return Tunnel


def use_key(project, trusted_by):
    certificate = project.certificate()[0]
    del project.env["CURL_CA_BUNDLE"], project.env["NODE_EXTRA_CA_CERTS"]
    project.env.update({"ANTHROPIC_API_KEY": KEY, trusted_by: str(certificate)})
    project.configure(roles=ALONE, agents={"cli": preset(project)})


@pytest.mark.parametrize("trusted_by, proxied", [("SSL_CERT_FILE", False),
                                                 ("NODE_EXTRA_CA_CERTS", True)])
def test_a_key_goes_to_its_provider_over_tls_and_the_reply_streams(project, trusted_by, proxied):
    arrived = project.shared / "arrived"
    model = project.serve(PUBLIC, 443, streaming_model(arrived.exists), tls=True)
    use_key(project, trusted_by)
    if proxied:
        proxy = project.serve("127.0.0.1", 3128, tunnel_to(project.new_socket(), (PUBLIC, 443)))
        project.env["HTTPS_PROXY"] = "http://me:s%40cret@localhost:3128"

    project.cli("run", project.brief("ask", f"""
        head -c {LARGE} /dev/urandom > /tmp/body
        {CALL} --data-binary @/tmp/body | {{ read -r first; touch {arrived}; sha256sum > reply; }}
        echo "$ANTHROPIC_API_KEY" > key; say "$done"
    """))

    (path, headers, body), = model
    assert (path, headers["Host"], headers["x-api-key"], len(body)) == (
        "/v1/messages", "api.anthropic.com", KEY, LARGE)
    assert project.git("show", "main:reply").split()[0] == hashlib.sha256(body).hexdigest()
    assert project.git("show", "main:key").startswith("nightshift-")
    if proxied:
        assert [(path, headers["Proxy-Authorization"]) for path, headers, _ in proxy] == [
            ("api.anthropic.com:443", "Basic bWU6c0BjcmV0")]


@pytest.mark.parametrize("trusted_by, host", [("UNRELATED", "api.example.org"),
                                              ("SSL_CERT_FILE", PUBLIC)],
                         ids=["unknown-signer", "another-name"])
def test_a_server_with_a_wrong_certificate_never_gets_the_key(project, trusted_by, host):
    model = project.serve(PUBLIC, 443, tls=True)
    use_key(project, trusted_by)
    project.env["ANTHROPIC_BASE_URL"] = f"https://{host}"

    project.cli("run", project.brief("ask", f'{CALL} > reply; say "$done"'))

    assert model == [] and "its certificate is not trusted" in project.git("show", "main:reply")
