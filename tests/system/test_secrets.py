"""A secret that enters a sandbox comes out nowhere."""

import subprocess

from harness import wait_for

KEY = "dummy-0123456789abcdef-KEY"
PASSWORD = "dummy%40pass-word"


def objects(project):
    """All that the mirror has, whether or not a ref leads to it."""
    return subprocess.check_output(["git", "cat-file", "--batch", "--batch-all-objects"],
                                   cwd=project.mirror)


def everything_kept(project):
    """All that Nightshift has written or will say, as bytes."""
    files = [*project.state.glob("logs/**/*.log"), *project.state.glob("redis/**/*.aof"),
             project.shared / "notified"]
    said = [project.cli(*verb).stdout for verb in (["report"], ["events", "--json"])]
    return b"".join([*(path.read_bytes() for path in files), "".join(said).encode(),
                     objects(project)])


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


def test_a_key_is_found_behind_a_filter_in_a_name_and_in_a_link_and_the_rest_is_kept(project):
    project.env["MY_KEY"] = KEY
    project.git("lfs", "install")
    project.git("config", "filter.strip.clean", "sed /^output/d")
    project.commit({".gitattributes": "*.bin filter=lfs -text\n*.book filter=strip\n"})
    project.configure(sandbox={"env": ["MY_KEY"]}, attempts=1)

    project.cli("run", project.brief("hide", """
        echo "key=$MY_KEY" | tee large.bin > locked; chmod a-w locked
        printf 'output\\nkey=%s\\n' "$MY_KEY" | tee note.book > "$MY_KEY.book"
        touch "$MY_KEY.txt" other.txt; ln -s "$MY_KEY" link
    """), status=1)

    assert "it wrote a secret" in project.tasks()["hide"]["reason"]
    project.cli("approve", "hide")
    project.cli("run")
    assert project.git("diff", "--name-only", "main^", "main").split() == [
        "large.bin", "locked", "note.book", "other.txt"]
    assert project.git("show", "main:note.book") == "key=*****"
    assert {(project.repo / name).read_text() for name in ("large.bin", "locked")} == {
        "key=*****\n"}
    assert KEY.encode() not in objects(project)


def test_a_tree_that_is_rescued_after_a_crash_has_no_key(project):
    project.env.update(MY_KEY=KEY, PUBLIC="a-name-that-is-no-secret")
    project.commit({"settings": "a-name-that-is-no-secret\n"})
    project.configure(sandbox={"env": ["PUBLIC"], "write": [str(project.shared)]}, agents={
        "script": {"command": project.agent, "lanes": 1, "env": ["MY_KEY"]}})
    night = project.start("run", project.brief("cut", f"""
        git add --all; echo $PUBLIC > public.txt
        [ -e {project.shared}/cut.go ] || echo "key=$MY_KEY" > local.cfg
        {project.barrier("cut")}
    """))
    project.wait_reached("cut")
    night.kill()
    wait_for(lambda: not project.processes())
    project.release("cut")

    project.cli("run")

    assert project.landed() == ["cut"]
    assert "a secret into: local.cfg (kept" in project.cli("show", "cut").stdout
    assert b"key=*****\n" in objects(project) and KEY.encode() not in objects(project)


def test_a_submitted_branch_with_a_key_in_any_commit_does_not_land(project):
    project.env.update(MY_KEY=KEY, PUBLIC="a-name-that-is-no-secret")
    project.commit({"settings": "a-name-that-is-no-secret\n"})
    project.configure(sandbox={"env": ["MY_KEY", "PUBLIC"]})
    project.branch("public", {"public.txt": "a-name-that-is-no-secret\n"})
    project.branch("plain", {"dump.bin": f"\0{KEY}"})
    project.branch("history", {"local.cfg": "key=\n"},
                   start=project.branch("earlier", {"local.cfg": f"key={KEY}\n"}))
    project.cli("submit", "public", "plain", "history")

    project.cli("run", status=1)

    for id in ("plain", "history"):
        assert "the value of $MY_KEY" in project.tasks()[id]["reason"]
        project.cli("approve", id, status=None)
    project.cli("run", status=None)
    assert project.landed() == ["public"]
