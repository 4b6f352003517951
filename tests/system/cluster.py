"""A stack of `nightshift serve` processes on two hosts: this network namespace, and a second one.

Its users run under ISOLATED, so that they need no root and touch no real network.
"""

import os
import subprocess
import sys

from harness import BIN, Project, wait_for

ISOLATED = ["unshare", "--map-root-user", "--net", "--mount", sys.executable]
HUB, FAR = "192.0.2.1", "192.0.2.2"
PORT = 7420


def sh(*words):
    subprocess.run(list(map(str, words)), check=True,
                   env={"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"})


class Server:
    """One `nightshift serve`, which can be started again as Compose or systemd would."""

    def __init__(self, part, command, **options):
        self.part, self.command, self.options = part, command, options
        self.process = None
        self.revive()

    def revive(self):
        if self.process is None or self.process.poll() is not None:
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL,
                                            stdout=subprocess.DEVNULL, **self.options)


class Cluster(Project):
    def __init__(self, folder, binaries=BIN, disk=None):
        super().__init__(folder)
        self.binaries = binaries
        self.servers = []
        self.far_state = self.folder / "far"
        if disk:
            self.state.mkdir()
            sh("mount", "-t", "tmpfs", "-o", f"size={disk},mode=700", "tmpfs", self.state)
        self.helpers = [self.join_hosts(), self.serve_mirrors()]
        self.far_env = {**self.env, **self.json("keys", "far", f"{HUB}:{PORT}"),
                        "NIGHTSHIFT_STATE": str(self.far_state)}
        self.env |= {"NIGHTSHIFT_LISTEN": f"{HUB}:{PORT}", "NIGHTSHIFT_MIRROR_URL": f"git://{HUB}"}

    def join_hosts(self):
        holder = subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE)
        namespace = f"/proc/{holder.pid}/ns/net"
        wait_for(lambda: os.readlink(namespace) != os.readlink("/proc/self/ns/net"))
        self.on_far = ["nsenter", f"--net={namespace}"]
        sh("ip", "link", "add", "hub", "type", "veth", "peer", "name", "far", "netns", holder.pid)
        for host, link, address in (([], "hub", HUB), (self.on_far, "far", FAR)):
            sh(*host, "ip", "address", "add", f"{address}/24", "dev", link)
            sh(*host, "ip", "link", "set", link, "up")
            sh(*host, "ip", "link", "set", "lo", "up")
        return holder

    def serve_mirrors(self):
        mirrors = self.state / "mirrors"
        mirrors.mkdir(parents=True, mode=0o700)
        daemon = f"{self.git('--exec-path')}/git-daemon"
        return subprocess.Popen(
            [daemon, f"--listen={HUB}", "--export-all", "--enable=receive-pack",
             f"--base-path={mirrors}"], env={"PATH": os.environ["PATH"]}, stderr=subprocess.DEVNULL)

    def link(self, state):
        sh(*self.on_far, "ip", "link", "set", "far", state)

    def serve(self, *parts):
        self.servers += [Server(part, [self.binaries / "nightshift", "serve", part], cwd=self.repo,
                                env=self.env) for part in parts]
        wait_for(lambda: (self.state / "redis.sock").exists(), "Redis")

    def serve_far(self):
        """A runner that sees neither the repository nor the hub's state."""
        hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"',
                self.repo]
        command = [*self.on_far, *hide, self.binaries / "nightshift", "serve", "agent"]
        self.servers.append(Server("agent", command, cwd=self.home, env=self.far_env))

    def close(self):
        for server in reversed(self.servers):
            server.process.terminate()
            server.process.wait()
        for helper in self.helpers:
            helper.kill()
            helper.wait()
        super().close()
