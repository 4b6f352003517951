"""What is installed: the package works by itself, and the manuals follow the command."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import harness
from harness import BIN, Project


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), text=True, capture_output=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BIN.parent, "--prefix", prefix)
    return prefix


def options_in(text):
    return set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", text, re.M))


def bash_completes(prefix, *words):
    script = ('source "$0"; COMP_WORDS=(nightshift "$@"); COMP_CWORD=$#; _nightshift; '
              'echo "${COMPREPLY[@]}"')
    file = prefix / "share/bash-completion/completions/nightshift"
    return set(run("bash", "-c", script, file, *words).stdout.split())


def test_the_man_page_and_completions_have_every_verb_and_option(prefix):
    command = prefix / "bin/nightshift"
    usage = run(command, "--help").stdout
    verbs = set(re.findall(r"^  ([a-z]+)  +[A-Z]", usage, re.M))
    man = run("man", "--warnings", "-l", prefix / "share/man/man1/nightshift.1",
              env={"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "MANWIDTH": "200"})
    zsh = prefix / "share/zsh/site-functions/_nightshift"
    run("zsh", "-n", zsh)

    assert {"run", "add", "doctor", "report"} <= verbs and man.stderr == ""
    assert bash_completes(prefix, "") == bash_completes(prefix, "-C", "run", "") == verbs
    assert bash_completes(prefix, "run", "") == set()
    for option in options_in(usage):
        assert option in man.stdout and option in zsh.read_text()
    for verb in verbs:
        options = options_in(run(command, verb, "--help").stdout)
        zsh_case = re.search(f"^argument:{verb}\\).*", zsh.read_text(), re.M)[0]
        assert bash_completes(prefix, verb, "--") == options
        assert re.search(f"^ +{verb}\\b", man.stdout, re.M)
        for option in options - {"--help"}:
            assert option in man.stdout and f"'{option}[" in zsh_case


def test_the_systemd_units_are_valid_and_start_the_installed_command(prefix, tmp_path):
    units = prefix / "share/systemd/user"
    assert f"ExecStart={prefix}/bin/nightshift " in (units / "nightshift@.service").read_text()
    done = run("systemd-analyze", "--user", "--man=no", "verify", "nightshift@tmp-app.timer",
               "nightshift@tmp-app.service",
               env={"PATH": os.environ["PATH"], "HOME": tmp_path, "XDG_RUNTIME_DIR": tmp_path,
                    "SYSTEMD_UNIT_PATH": f"{units}:"})
    assert "nightshift" not in done.stderr


@pytest.mark.slow
def test_a_night_and_the_demo_run_from_the_package_for_an_ordinary_user(monkeypatch):
    folder = Path(tempfile.mkdtemp(prefix="nightshift-"))  # pytest's own is closed to other users
    try:
        run("cpack", "--config", BIN.parent / "CPackConfig.cmake", "-B", folder,
            "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=gzip", cwd=folder)
        [package] = folder.glob("nightshift_*.deb")
        depends = run("dpkg-deb", "--field", package, "Depends").stdout
        for needed in ("bubblewrap", "git ", "redis-server", "libgit2", "libczmq", "libyaml"):
            assert needed in depends
        run("dpkg-deb", "--extract", package, folder / "root")
        assert (folder / "root/usr/share/zsh/vendor-completions/_nightshift").exists()

        monkeypatch.setattr(harness, "BIN", folder / "root/usr/bin")
        project = Project(folder / "work")
        brief = project.brief("a")
        user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        if user:
            run("chown", "-R", "65534:65534", folder)
        project.cli("run", brief, **user)
        assert (project.repo / "a.txt").read_text() == "a\n"
        project.env["TMPDIR"] = str(project.folder)
        assert "3 landed" in project.cli("demo", **user).stdout
        project.close()
    finally:
        run("chmod", "-R", "u+rwX", folder)
        shutil.rmtree(folder)
