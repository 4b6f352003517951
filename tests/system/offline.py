"""A network that has nothing but a loopback of its own, for programs that are not ours."""

import os
import socket
import subprocess
import sys

from harness import Project


class OfflineProject(Project):
    """Nightshift runs in that network, where `listener` is the one thing to connect to."""

    def __init__(self, folder):
        super().__init__(folder)
        # Root stays out of a user namespace, in which it could not read what others own.
        as_user = os.geteuid() != 0
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                self.holder = subprocess.Popen(
                    ["unshare", "--net", *["--map-current-user", "--keep-caps"] * as_user,
                     sys.executable, __file__], stdin=subprocess.PIPE, stdout=theirs)
            self.listener = socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])
        self.launcher = ["nsenter", f"--target={self.holder.pid}", "--net",
                         *["--user", "--preserve-credentials"] * as_user]

    def close(self):
        try:
            super().close()
        finally:
            self.listener.close()
            self.holder.communicate()


def hold():
    """Hands a listening socket out, and keeps the network until its input is closed."""
    subprocess.run(["/bin/ip", "link", "set", "lo", "up"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(socket.socket(fileno=os.dup(1)), [b"."], [listener.fileno()])
    sys.stdin.read()


if __name__ == "__main__":
    hold()
