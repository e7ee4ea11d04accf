"""What a submission can reach, and what happens when there is no sandbox."""

import json
import os
import socket
import sys
from pathlib import Path
from threading import Event
from unittest import mock

import pytest

from lecturekit.course.cli import main
from lecturekit.course.homework import sandbox
from lecturekit.course.homework.autograder import Homework
from lecturekit.course.homework.marking import Marker
from lecturekit.course.homework.sandbox import Bubblewrap, Limits, RunFailed, Unconfined
from tests.course.homework.classroom import early, needs_bubblewrap, rows_of, solved


def hand_in(handout, folder):
    folder.mkdir()
    (folder / "one.ipynb").write_text(json.dumps(solved(handout, 1)))
    return folder


@needs_bubblewrap
@pytest.mark.parametrize("place", [Bubblewrap, Unconfined])
def test_only_the_sandbox_keeps_files_and_the_network_out_of_reach(
    homework, handout, tmp_path, monkeypatch, place
):
    other = hand_in(handout, tmp_path / "class") / "one.ipynb"
    monkeypatch.setenv("A_TOKEN", "secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        outside = [
            f"open({str(homework / 'autograder.zip')!r})",
            f"open({str(other)!r})",
            f"open({str(tmp_path / 'new')!r}, 'w')",
            f"socket.create_connection({server.getsockname()}, 1)",
        ]
        never = [
            "os.environ['A_TOKEN']",
            # No file of the autograder holds a solution while the student's cells run.
            "next(p for p in Path('..').rglob('*') if p.is_file() and p.stem != 'submission' "
            "and b'variance_' b'solution' in p.read_bytes())",
        ]
        notebook = solved(handout, 2)
        early("import os, socket\nfrom pathlib import Path", *outside, *never)(notebook)
        autograder = (homework / "autograder.zip").read_bytes()
        report = Marker(Homework.read(homework), autograder, place(), Limits()).run(notebook)
    refused = outside * (place is Bubblewrap) + never
    assert [error.cell for error in report.errors] == [code[:60] for code in refused]
    assert all(verdict.is_right for verdict in report.verdicts.values())


@needs_bubblewrap
@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import time; time.sleep(60)", "ran for over 3 seconds"),
        ("while True: print('x' * 999)", "too much output"),
        ("import os; [os.system('sleep 60 &') for _ in range(40)]; os.system('sleep 60')", "proce"),
        ("for n in range(99): open(f'/tmp/{n}', 'wb').write(bytes(10**7))\nwhile 1: 0", "memory"),
        (f"open({str(sandbox.PACKAGE / 'new.py')!r}, 'w')", "Read-only"),
        ("open('/dev/shm/new', 'w')", "Read-only"),
    ],
)
def test_a_run_beyond_its_limits_is_ended(monkeypatch, code, cause):
    monkeypatch.setattr(sandbox, "RUNNER", ["-c", code])
    monkeypatch.setattr(sandbox, "OTTER_BYTES", 0)
    monkeypatch.setattr(Limits, "whole_seconds", 3 if "time" in code else 60)
    with pytest.raises(RunFailed, match=cause):
        Bubblewrap().run(b"", Limits(gigabytes=0.5), Event())


@needs_bubblewrap
def test_a_python_that_is_reached_through_links_runs(tmp_path, monkeypatch):
    (tmp_path / "latest").symlink_to(sys.base_prefix)
    (tmp_path / "env/bin").mkdir(parents=True)
    (tmp_path / "env/bin/python").symlink_to(tmp_path / "latest/bin/python3")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "env/bin/python"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "env"))
    monkeypatch.setattr(sandbox, "RUNNER", ["-c", "print(1)"])
    assert Bubblewrap().run(b"", Limits(), Event()) == b"1\n"


@needs_bubblewrap
def test_submissions_among_pythons_files_are_refused(homework):
    with pytest.raises(ValueError, match="which submissions can read"):
        sandbox.choose_sandbox(homework / "autograder.zip", [Path(sys.prefix, "lib", "class")])


def test_with_no_sandbox_it_refuses_unless_that_is_waived(homework, handout, tmp_path, monkeypatch):
    words = ["grade", str(homework), str(hand_in(handout, tmp_path / "class"))]
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match=r"(?s)apt install bubblewrap.*Docker: not installed"):
        main(words)
    assert not (homework / "marks.csv").exists()
    main([*words, "--no-sandbox"])
    assert rows_of(homework / "marks.csv")[0]["total"] == "7"


def test_docker_is_used_where_bubblewrap_does_not_work(homework, handout, tmp_path, monkeypatch):
    """The engine is a stand-in, which notes its arguments and starts the runner as it is."""
    programs = {
        "bwrap": "echo no user namespaces >&2; exit 1",
        "docker": f'echo "$@" > {tmp_path}/words; [ $1 = info ] || '
        f"PYTHONPATH={sandbox.PACKAGE.parent} exec {sys.executable} {' '.join(sandbox.RUNNER)}",
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with mock.patch("otter.grade.containers.docker") as engine:
        main(["grade", str(homework), str(hand_in(handout, tmp_path / "class"))])
    assert rows_of(homework / "marks.csv")[0]["total"] == "7"
    (image,) = engine.build.call_args.kwargs["tags"]
    words = (tmp_path / "words").read_text().split()
    assert {image, "--network=none", "--memory=2500000000", "--tmpfs=/autograder"} <= set(words)
    assert words[words.index(image) + 1].endswith("miniforge3/envs/otter-env/bin/python")
    assert not any(word.startswith(("-v", "--volume", "--mount")) for word in words)
