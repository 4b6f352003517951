"""A small internet of the test's own: a network namespace with names, addresses and servers."""

import http.server
import os
import socket
import ssl
import subprocess
import sys
import threading

from harness import Project

# They exist only on the namespace's loopback, which leads nowhere else.
PUBLIC, PRIVATE = "203.0.113.7", "10.11.12.13"
NAMES = {
    "127.0.0.1": "localhost rebound.example.org",
    PUBLIC: "docs.example.com files.example.com evil.example.com api.example.org "
            "api.anthropic.com",
    PRIVATE: "intranet.example.com mirror.example.com",
}


class Page(http.server.BaseHTTPRequestHandler):
    """Answers with the host that was asked for, and notes each request in the server's `seen`."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, self.headers, body))
        reply = f"hello from {self.headers['Host']}\n".encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Internet(Project):
    """Nightshift runs in that network, with NAMES as its /etc/hosts."""

    def __init__(self, folder):
        super().__init__(folder)
        hosts = self.folder / "hosts"
        hosts.write_text("".join(f"{address} {names}\n" for address, names in NAMES.items()))
        # Root stays out of a user namespace, in which it could not read what others own.
        as_user = os.geteuid() != 0
        self.servers = []
        self.channel, theirs = socket.socketpair()
        with theirs:
            self.holder = subprocess.Popen(
                ["unshare", "--net", "--mount", *["--map-current-user", "--keep-caps"] * as_user,
                 sys.executable, __file__, hosts], stdin=theirs)
        assert self.channel.recv(1)
        self.launcher = ["nsenter", f"--target={self.holder.pid}", "--net", "--mount", "--wd=.",
                         *["--user", "--preserve-credentials"] * as_user]

    def new_socket(self):
        """One that belongs to that network."""
        self.channel.send(b"new")
        return socket.socket(fileno=socket.recv_fds(self.channel, 1, 1)[1][0])

    def listen(self, address, port):
        self.channel.send(f"{address} {port}".encode())
        return socket.socket(fileno=socket.recv_fds(self.channel, 1, 1)[1][0])

    def serve(self, address, port, handler=Page, tls=False):
        """Starts a server, and returns the list of the requests that it has seen."""
        server = http.server.ThreadingHTTPServer(None, handler, bind_and_activate=False)
        server.socket.close()
        server.socket, server.seen = self.listen(address, port), []
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*self.certificate())
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self.servers.append(server)
        return server.seen

    def certificate(self):
        """One for all of NAMES, which the user trusts."""
        paths = self.folder / "certificate.pem", self.folder / "key.pem"
        names = ",".join(f"DNS:{name}" for name in " ".join(NAMES.values()).split())
        if not paths[0].exists():
            subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                            "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                            f"subjectAltName={names}", "-out", paths[0], "-keyout", paths[1]],
                           check=True, capture_output=True)
        self.env["CURL_CA_BUNDLE"] = self.env["NODE_EXTRA_CA_CERTS"] = str(paths[0])
        return paths

    def close(self):
        try:
            super().close()
        finally:
            for server in self.servers:
                server.shutdown()
                server.server_close()
            self.channel.close()
            self.holder.wait()


def hold(hosts):
    """Keeps the network, and hands out sockets, until its input is closed."""
    subprocess.run(["mount", "--bind", hosts, "/etc/hosts"], check=True)
    subprocess.run(["/bin/ip", "-batch", "-"], check=True, text=True, input="link set lo up\n"
                   + "".join(f"address add {address}/32 dev lo\n" for address in (PUBLIC, PRIVATE)))
    channel = socket.socket(fileno=0)
    channel.send(b".")
    while wanted := channel.recv(100).decode().split():
        with (socket.socket() if wanted == ["new"]
              else socket.create_server((wanted[0], int(wanted[1])))) as made:
            socket.send_fds(channel, [b"."], [made.fileno()])


if __name__ == "__main__":
    hold(sys.argv[1])
