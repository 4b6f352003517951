"""A night whose only runner is on another host. test_hosts.py runs it in namespaces of its own."""

import base64
import http.server
import socket
import subprocess
import sys
import threading

from cluster import FAR, HUB, PORT, Cluster
from harness import BIN, wait_for
from internet import Page


def serve_page():
    server = http.server.ThreadingHTTPServer((HUB, 0), Page)
    server.seen = []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"curl --silent --fail http://{HUB}:{server.server_port}"


def night_is_worked_from_afar(cluster):
    learned, unknown = serve_page(), serve_page()
    # Only an agent with the machine's own network can see which machine it is on.
    cluster.configure(review=True, checks={"tests": {"run": f"sh check.sh && {learned}"}}, agents={
        "script": {"command": cluster.agent},
        "open": {"command": cluster.agent, "needs_network": True}})
    cluster.serve("redis", "bus", "board", "gate", "heartbeat")
    cluster.serve_far()
    work = "echo said-from-afar; cat /proc/net/fib_trie > where; env > environment"
    visit = f"({learned}; {unknown} || echo refused) > visits"
    cluster.cli("run", cluster.brief("first", work, agent="open"),
                cluster.brief("second", f"cat /proc/net/fib_trie > apart; {visit}", agent="script",
                              after=["first"]))

    assert cluster.landed() == ["first", "second"]
    assert FAR in (cluster.repo / "where").read_text()
    assert FAR not in (cluster.repo / "apart").read_text()
    # Only the hub runs checks, so only it can have learned that host.
    visits = (cluster.repo / "visits").read_text().splitlines()
    assert visits[0].startswith("hello from") and visits[1:] == ["refused"]
    assert "said-from-afar" in cluster.cli("logs", "first").stdout
    seen = (cluster.repo / "environment").read_text()
    for name in ("NIGHTSHIFT_REDIS", "NIGHTSHIFT_BUS_KEYS"):
        assert cluster.far_env[name] not in seen


def strangers_are_turned_away(cluster):
    with socket.create_connection((HUB, PORT), timeout=10) as redis:
        redis.sendall(b"HLEN nightshift:record:Task\r\n")
        assert redis.recv(100).startswith(b"-NOAUTH")

    def reaches_bus(keys):
        check = [*cluster.on_far, BIN / "nightshift", "serve", "--check", "bus"]
        env = {**cluster.far_env, "NIGHTSHIFT_BUS_KEYS": keys}
        return subprocess.run(check, cwd=cluster.home, env=env, timeout=60).returncode == 0

    known = cluster.far_env["NIGHTSHIFT_BUS_KEYS"]
    elsewhere = {**cluster.env, "NIGHTSHIFT_STATE": str(cluster.folder / "another-hub")}
    other = cluster.json("keys", "far", f"{HUB}:{PORT}", env=elsewhere)["NIGHTSHIFT_BUS_KEYS"]
    # The right hub, and a well-formed key that it never issued.
    unknown = base64.b64encode(base64.b64decode(known)[:32] + base64.b64decode(other)[32:])
    wait_for(lambda: reaches_bus(known), "the runner's own key to be admitted")
    assert not reaches_bus(unknown.decode())


def main(folder):
    cluster = Cluster(folder)
    try:
        night_is_worked_from_afar(cluster)
        strangers_are_turned_away(cluster)
    finally:
        print(cluster.logs())
        cluster.close()


if __name__ == "__main__":
    main(sys.argv[1])
