"""A secret that enters a sandbox comes out nowhere."""

import subprocess

KEY = "dummy-0123456789abcdef-KEY"
PASSWORD = "dummy%40pass-word"


def everything_kept(project):
    """All that Nightshift has written or will say, as bytes."""
    files = [*project.state.glob("logs/**/*.log"), *project.state.glob("redis/**/*.aof"),
             project.shared / "notified"]
    said = [project.cli(*verb).stdout for verb in (["report"], ["events", "--json"])]
    objects = subprocess.check_output(["git", "log", "--all", "-p", "--text"], cwd=project.mirror)
    return b"".join([*(path.read_bytes() for path in files), "".join(said).encode(), objects])


def test_a_key_and_a_password_are_masked_everywhere_and_never_land(project):
    project.env.update(MY_KEY=KEY, DB=f"postgres://app:{PASSWORD}@db.example/app",
                       PUBLIC="a-name-that-is-no-secret")
    project.commit({"settings": "a-name-that-is-no-secret\n",
                    "check.sh": '[ ! -e red ] || { echo "no way in to $DB"; exit 1; }\n'})
    project.configure(agents={"script": {"command": project.agent, "lanes": 3, "env": ["MY_KEY"]}},
                      sandbox={"env": ["DB", "PUBLIC"], "write": [str(project.shared)]},
                      notify={"command": f"cat >> {project.shared}/notified"}, attempts=1)
    split = f'printf "half: %.9s" "$MY_KEY"; {project.barrier("half")}; echo "$MY_KEY" | cut -c10-'
    briefs = {
        "file": 'echo "key=$MY_KEY" > local.cfg; echo kept > other.txt',
        "binary": r'printf "\0%s" "$DB" > dump.bin',
        "ask": r'result "{\"question\": \"Is $MY_KEY right?\"}"',
        "split": f"{split}; exit 1",
        "red": "touch red",
        "public": "echo $PUBLIC | tee public.txt",
    }
    night = project.start("run", *(project.brief(*brief) for brief in briefs.items()))
    project.wait_reached("half")
    project.release("half")

    assert night.wait(90) == 1
    assert project.landed() == ["public"]
    assert "a-name-that-is-no-secret" in project.cli("logs", "public").stdout
    assert "half: *****" in project.cli("logs", "split").stdout
    assert "no way in to *****" in project.task("red")["failure"]["evidence"]
    assert "local.cfg" in project.tasks()["file"]["reason"]

    project.cli("approve", "file")
    project.cli("run", status=1)

    assert project.git("show", "main:local.cfg", "main:other.txt") == "key=*****\nkept"
    kept = everything_kept(project) + night.output.read_bytes()
    assert b"Is ***** right?" in kept
    assert KEY.encode() not in kept and PASSWORD.encode() not in kept
