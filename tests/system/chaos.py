"""A seeded night of faults through the real binaries, on 3 runners and 2 gates. See tests/chaos."""

import argparse
import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import chaos_user
import checker
from cluster import Cluster
from harness import BIN, PATIENCE, slots_of, wait_for

LANES = 6
TASKS_PER_BIG = 15
WORK = {
    "good": "echo {id} > {id}.txt",
    "clash": "echo {id} >> contested.txt",
    "bad": "touch {id}.bad",
    "empty": "true",
    "big": "sed -i '1s/.*/{id}/' big/*",
}
CHECK = """! find . -name '*.bad' | grep . || exit 1
git diff --quiet HEAD && git rev-parse 'HEAD^{{tree}}' >> {tested}"""


def send(pid, number):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


class Chaos:
    """Pauses here are the faults' own lengths; nothing is asserted on them."""

    def __init__(self, cluster, seed, tasks, files):
        self.cluster = cluster
        self.chance = random.Random(seed)
        kinds = self.chance.choices(list(WORK), [14, 3, 2, 1, 0], k=tasks)
        kinds[1::TASKS_PER_BIG] = ["big"] * len(kinds[1::TASKS_PER_BIG])
        self.to_add = [f"{kind}-{number}" for number, kind in enumerate(kinds)]
        self.accepted = []
        self.adding = []
        self.user = chaos_user.User(cluster, seed, files)
        self.outside = {cluster.tip()}
        self.tested = cluster.shared / "tested"
        self.tested.touch()

    # Work

    def offer(self, count):
        ids, self.to_add = self.to_add[:count], self.to_add[count:]
        briefs = [self.cluster.brief(id, f"sleep {self.chance.uniform(0, 0.6):.2f}\n" +
                                     WORK[id.split("-")[0]].format(id=id)) for id in ids]
        if briefs:
            self.adding.append((ids, self.cluster.start("add", *briefs)))

    def collect(self):
        """What was not acknowledged is offered again, as a user would."""
        for ids, process in [entry for entry in self.adding if entry[1].poll() is not None]:
            self.adding.remove((ids, process))
            (self.accepted if process.returncode == 0 else self.to_add).extend(ids)

    # Faults

    def named(self, part):
        return sorted(pid for pid, words in self.cluster.processes().items()
                      if words.partition(" ")[0].endswith((f"nightshift-{part}", f"{part}-server"))
                      and "--worker" not in words)

    def everyone(self):
        def is_ours(pid):
            with contextlib.suppress(OSError):
                return chaos_user.MARK.encode() not in Path(f"/proc/{pid}/environ").read_bytes()
        return sorted(filter(is_ours, self.cluster.processes()))

    def anyone(self):
        return self.chance.choice(self.everyone())

    def kill_anything(self):
        send(self.anyone(), signal.SIGKILL)

    def kill_part(self, parts=("board", "agent", "gate", "gate", "heartbeat")):
        pids = self.named(self.chance.choice(parts))
        if pids:
            send(self.chance.choice(pids), signal.SIGKILL)

    def kill_redis(self):
        self.kill_part(["redis"])

    def kill_bus(self):
        self.kill_part(["bus"])

    @contextlib.contextmanager
    def frozen(self, pids):
        for pid in pids:
            send(pid, signal.SIGSTOP)
        yield
        for pid in pids:
            send(pid, signal.SIGCONT)
            time.sleep(0.3)

    def freeze_anything(self):
        with self.frozen([self.anyone()]):
            time.sleep(self.chance.uniform(0.1, 1.5))

    def wake_the_lost(self, part=None):
        """Freezes a service and its supervisor until it is given up on, and then lets it act."""
        part = part or self.chance.choice(["board", "agent", "gate"])

        def find():
            self.revive()  # The last fault may have taken its supervisor.
            return self.named(part)
        pid = self.chance.choice(wait_for(find, f"a live {part}"))
        supervisors = [server.process.pid for server in self.cluster.servers if server.part == part]

        def is_lost():
            return not any(service["pid"] == pid and service["alive"]
                           for service in self.status()["services"])
        with self.frozen([pid, *supervisors]):
            self.offer(2)
            wait_for(is_lost, f"the others to give up on {part}")

    def wake_a_lost_board(self):
        self.wake_the_lost("board")

    def partition(self):
        self.cluster.link("down")
        time.sleep(self.chance.choice([1, 2, 3, 11]))
        self.cluster.link("up")

    def fill_disk(self):
        filler = self.cluster.state / "filler"
        with contextlib.suppress(OSError), filler.open("wb", buffering=0) as file:
            while file.write(bytes(1 << 20)):
                pass
        time.sleep(self.chance.uniform(0.5, 2))
        filler.unlink(missing_ok=True)

    def during_a_write(self):
        self.user.wait_for_the_worst_moment(2)

    def close_the_terminal(self):
        self.during_a_write()
        for server in self.cluster.servers:
            server.process.send_signal(signal.SIGHUP)
        for server in self.cluster.servers:
            server.process.wait(PATIENCE)

    def kill_the_writer(self):
        """And all else of the gates', so that nothing is there to clean up after it."""
        self.during_a_write()
        for pid, words in self.cluster.processes().items():
            if "nightshift-gate" in words:
                send(pid, signal.SIGKILL)

    def freeze_everything(self):
        self.during_a_write()
        pids = self.everyone()
        for pid in pids:
            send(pid, signal.SIGSTOP)
        time.sleep(self.chance.choice([1, 2, 3, 16]))
        for pid in pids:
            send(pid, signal.SIGCONT)

    FAULTS = {"kill_anything": 20, "kill_part": 20, "freeze_anything": 20, "kill_the_writer": 15,
              "close_the_terminal": 8, "kill_redis": 8, "kill_bus": 6, "fill_disk": 5,
              "partition": 4, "wake_the_lost": 2, "freeze_everything": 2}

    def plan(self, count):
        """Every kind once, and the rest by weight."""
        faults = list(self.FAULTS)
        faults += self.chance.choices(faults, self.FAULTS.values(), k=max(count - len(faults), 0))
        self.chance.shuffle(faults)
        return faults

    # The night

    def start(self):
        cluster = self.cluster
        cluster.configure(lanes=LANES, repeats=1000,
                          checks={"tests": {"run": CHECK.format(tested=self.tested)}})
        cluster.serve("redis", "bus", "board", "heartbeat", "gate", "gate", "agent", "agent")
        cluster.serve_far()
        cluster.cli("up")
        self.user.start()

    def revive(self):
        self.collect()
        for server in self.cluster.servers:
            server.revive()

    def status(self):
        """A supervisor that was killed a moment ago may have taken Redis with it."""
        def ask():
            self.revive()
            return self.cluster.cli("status", "--json", status=None).stdout
        return json.loads(wait_for(ask, "the status"))

    def is_settled(self):
        self.revive()
        self.offer(len(self.to_add))
        tasks = self.status()["tasks"]
        collided = [task["id"] for task in tasks if task["wait"] == "collision"]
        if all(task["state"] in checker.AT_REST for task in tasks):
            self.user.sleepy.set()
        if collided and not self.user.is_alive():
            self.user.commit()
        for id in collided:
            self.cluster.cli("retry", id, status=None)
        return not (self.adding or collided or self.user.is_alive()) and all(
            task["state"] in checker.AT_REST for task in tasks)

    def endure(self, faults):
        for left, fault in zip(range(len(faults), 0, -1), faults):
            if not self.adding:
                self.offer(-(-len(self.to_add) // left))
            time.sleep(self.chance.uniform(0.05, 0.4))
            getattr(self, fault)()
            self.revive()
        bedtime = threading.Timer(len(faults), self.user.sleepy.set)
        bedtime.daemon = True
        bedtime.start()
        wait_for(self.is_settled, "the night to settle", 300)

    def judge(self):
        cluster = self.cluster
        landed = set(cluster.landed())
        problems = checker.judge(cluster, self.accepted, set(self.tested.read_text().split()),
                                 self.outside, self.user.commits())
        problems += checker.judge_checkout(cluster, self.user.written, self.user.swept_up)
        problems += [f"the user was stuck: {self.user.failure!r}"] if self.user.failure else []
        problems += [f"{id} {'landed' if id in landed else 'did not land'}" for id in self.accepted
                     if (id in landed) != id.startswith(("good", "clash", "big"))]
        with contextlib.suppress(AssertionError):
            wait_for(lambda: not self.leaks(), "idle workers to retire")
        return problems + self.leaks()

    def leaks(self):
        """A runner that was given up on keeps its slots until it wakes, hence the allowance."""
        cluster = self.cluster
        assert any(slots_of(cluster.state).glob("*/gate-0.lock")), "slots are not where we look"
        return [*checker.leaked_processes(cluster.processes().values()),
                *checker.leaked_slots(cluster.state, 2 * LANES),
                *checker.leaked_slots(cluster.far_state, 2 * LANES)]


def without_fencing(folder):
    """A copy of the binaries whose commit script skips its first check, which is the author's."""
    strict = b"then\n        return {-check, 0}\n    end"
    lax = b"and check>1 then return {-check,0} end".ljust(len(strict))
    for program in Path(shutil.copytree(BIN, folder / "unfenced")).iterdir():
        program.write_bytes(program.read_bytes().replace(strict, lax))
    return folder / "unfenced"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tasks", type=int, default=45)
    parser.add_argument("--files", type=int, default=2000, help="that a big task changes")
    parser.add_argument("--faults", type=int, default=16)
    parser.add_argument("--only", help="inject just this fault")
    parser.add_argument("--unfenced", action="store_true", help="take fencing out")
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # Under nohup, no terminal could be closed.
    folder = options.folder or Path(tempfile.mkdtemp(prefix="nightshift-chaos-"))

    cluster = Cluster(folder, without_fencing(folder) if options.unfenced else BIN, disk="400m")
    chaos = Chaos(cluster, options.seed, options.tasks, options.files)
    faults = [options.only] * options.faults if options.only else chaos.plan(options.faults)
    started = time.monotonic()
    try:
        chaos.start()
        chaos.endure(faults)
        problems = chaos.judge()
        states = Counter(task["state"] for task in cluster.tasks().values())
    finally:
        shutil.copytree(cluster.state / "logs", folder / "logs")
        (folder / "status.txt").write_text(cluster.cli("status", status=None).stdout)
        cluster.close()
    print(*problems, sep="\n", end="\n" if problems else "")
    print(f"seed {options.seed}: {len(faults)} faults, {len(chaos.user.done)} acts of the user,",
          f"{dict(states)}, {time.monotonic() - started:.0f} s, {len(problems)} problems",
          f"(see {folder})" if problems else "")
    if not problems and not options.folder:
        subprocess.run(["umount", "--lazy", cluster.state], check=True)
        shutil.rmtree(folder)
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
