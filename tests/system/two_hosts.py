"""A night whose only runner is on another host. test_hosts.py runs it in namespaces of its own."""

import base64
import socket
import subprocess
import sys

from cluster import FAR, HUB, PORT, Cluster
from harness import BIN, wait_for


def night_is_worked_from_afar(cluster):
    # Only an agent with the machine's own network can see which machine it is on.
    cluster.configure(review=True, agents={
        "script": {"command": cluster.agent},
        "open": {"command": cluster.agent, "needs_network": True}})
    cluster.serve("redis", "bus", "board", "gate", "heartbeat")
    cluster.serve_far()
    work = "echo said-from-afar; cat /proc/net/fib_trie > where; env > environment"
    cluster.cli("run", cluster.brief("first", work, agent="open"),
                cluster.brief("second", "cat /proc/net/fib_trie > apart", agent="script",
                              after=["first"]))

    assert cluster.landed() == ["first", "second"]
    assert FAR in (cluster.repo / "where").read_text()
    assert FAR not in (cluster.repo / "apart").read_text()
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
