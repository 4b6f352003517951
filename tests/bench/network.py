"""What a private network costs: a sandbox's start, and a download through the gateway."""

import socket
import subprocess
import threading
from pathlib import Path
from statistics import median

from measure import briefs, project_with, show

CHECKS = 20
ROUNDS = 5
MB = 1_000_000


def start_ms(network):
    """The mean over many checks that do nothing."""
    with project_with() as project:
        project.configure(sandbox={"network": network}, gate={"slots": 1}, lanes=1,
                          checks={f"c{n}": f"true {n}" for n in range(CHECKS)})
        project.cli("run", briefs(project, 1, 1), timeout=None)
        took = sorted(event["gate_run"]["took_ms"] for event in project.events("gate.run"))
    return sum(took[:len(took) // 2]) / (len(took) // 2)  # The slower half met other work.


def serve(listener, megabytes):
    for _ in range(2 * ROUNDS):
        with listener.accept()[0] as client:
            client.recv(4096)
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (megabytes * MB))
            chunk = bytes(MB)
            for _ in range(megabytes):
                client.sendall(chunk)


def peak_mb(project):
    """Of the agent service's workers, one of which is the gateway."""
    pids = [pid for pid, words in project.processes().items() if "agent --worker" in words]
    return max(int(line.split()[1]) for pid in pids
               for line in Path(f"/proc/{pid}/status").read_text().splitlines()
               if line.startswith("VmHWM")) / 1024


def download(megabytes):
    with socket.create_server(("127.0.0.1", 0)) as listener, project_with() as project:
        threading.Thread(target=serve, args=[listener, megabytes], daemon=True).start()
        port = listener.getsockname()[1]
        get = (f"for i in $(seq {ROUNDS}); do curl -s -o /dev/null -w '%{{speed_download}}\\n' "
               f"$PROXY http://127.0.0.1:{port}; done")
        project.agent = project.script("agent", f"""
            {project.barrier("before")}
            PROXY="--proxytunnel --noproxy none"; {get} > {project.shared}/speeds
            {project.barrier("after")}""")
        project.configure(sandbox={"ports": [port], "write": [str(project.shared)]})
        project.cli("up")
        project.cli("add", briefs(project, 1, 1))
        project.wait_reached("before")
        before = peak_mb(project)
        direct = subprocess.check_output(get, shell=True, env=project.env).split()
        project.release("before")
        project.wait_reached("after")
        speeds = (project.shared / "speeds").read_text().split()
        show(f"{megabytes} MB through the gateway", median(map(float, speeds)) / MB, "MB/s",
             least=200)
        show("the same, directly", median(map(float, direct)) / MB, "MB/s")
        show("growth of the gateway's peak memory", peak_mb(project) - before, "MB")


def network(scaled):
    shared, private = zip(*((start_ms(True), start_ms("private")) for _ in range(scaled(ROUNDS))))
    show("a sandbox's start and end", median(private), "ms",
         ("with the machine's network", median(shared)), most=1.1)
    download(scaled(500))
