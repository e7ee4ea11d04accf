"""Run one submission alone: with no network, none of the user's files, and within limits."""

import os
import secrets
import shutil
import site
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Event
from typing import IO

import psutil

import lecturekit

from .guard import DEFAULT_SECONDS

PACKAGE = Path(lecturekit.__file__).parent
RUNNER = ["-m", "lecturekit.course.homework.runner"]
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
MOST_PROCESSES = 32
MOST_OUTPUT_BYTES = 5_000_000
OTTER_BYTES = 500_000_000  # for Otter's own process, beside the kernel
SECONDS_BETWEEN_LOOKS = 0.2
NO_SANDBOX = (
    "submissions are untrusted code, and there is no sandbox to run them in.\n"
    "  On Linux or WSL, install bubblewrap: sudo apt install bubblewrap\n"
    "  Elsewhere, install Docker and start it.\n"
    "  Or pass --no-sandbox, which lets every submission read and change your files."
)


@dataclass(frozen=True)
class Limits:
    """seconds: processor time for each cell and each exercise."""

    seconds: float = DEFAULT_SECONDS
    gigabytes: float = 2

    def __post_init__(self) -> None:
        if not (1 <= self.seconds <= 3600 and 0.5 <= self.gigabytes <= 1000):
            raise ValueError("--seconds must be from 1 to 3600, and --memory from 0.5 to 1000")

    @property
    def memory(self) -> int:
        return int(self.gigabytes * 1e9)

    @property
    def whole_seconds(self) -> float:
        """For a whole submission, by the clock."""
        return max(30 * self.seconds, 120)


class RunFailed(Exception):
    """The run gave no result. The message says why."""


class Unconfined:
    """An ordinary process in a temporary folder. The sandboxes change how it is started."""

    name = "no sandbox"

    def run(self, job: bytes, limits: Limits, cancelled: Event) -> bytes:
        """What the runner writes, given this input."""
        with TemporaryDirectory() as home, TemporaryFile() as output, TemporaryFile() as errors:
            process = subprocess.Popen(
                self.command(limits),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                cwd=home,
                env=self.variables(home),
                start_new_session=True,
            )
            try:
                assert process.stdin
                with suppress(BrokenPipeError), process.stdin:
                    process.stdin.write(job)
                self._watch(process, limits, cancelled, [output, errors])
            finally:
                self.stop(process)
            if process.returncode:
                last_line = _read(errors).decode(errors="replace").strip().rpartition("\n")[2]
                raise RunFailed(f"the marking process failed: {last_line[:200]}")
            return _read(output)

    def command(self, limits: Limits) -> list[str]:
        return [sys.executable, *RUNNER]

    def variables(self, home: str) -> dict[str, str]:
        """None of the user's, which may hold tokens."""
        path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        found = {"PYTHONPATH": str(PACKAGE.parent), "PYTHONUSERBASE": site.getuserbase()}
        return {"HOME": home, "TMPDIR": home, "PATH": path, "LANG": "C.UTF-8"} | found | ONE_THREAD

    def stop(self, process: subprocess.Popen[bytes]) -> None:
        for each in _family(process):
            with suppress(psutil.Error):
                each.kill()
        process.wait()

    def memory_used(self, family: Sequence[psutil.Process]) -> int:
        return sum(each.memory_info().rss for each in family)

    def _watch(
        self,
        process: subprocess.Popen[bytes],
        limits: Limits,
        cancelled: Event,
        outputs: Iterable[IO[bytes]],
    ) -> None:
        deadline = time.monotonic() + limits.whole_seconds
        while process.poll() is None:
            if cancelled.wait(SECONDS_BETWEEN_LOOKS):
                raise RunFailed("marking was interrupted")
            if time.monotonic() > deadline:
                raise RunFailed(f"it ran for over {limits.whole_seconds:g} seconds")
            if any(os.fstat(file.fileno()).st_size > MOST_OUTPUT_BYTES for file in outputs):
                raise RunFailed("it wrote too much output")
            if len(family := _family(process)) > MOST_PROCESSES:
                raise RunFailed(f"it started over {MOST_PROCESSES} processes")
            with suppress(psutil.Error, OSError):  # one may have ended since it was listed
                if self.memory_used(family) > limits.memory + OTTER_BYTES:
                    raise RunFailed(f"it used over {limits.gigabytes:g} GB of memory")


class Bubblewrap(Unconfined):
    """Sees the system's programs, this Python and the package, read-only, and an empty /tmp."""

    name = "bubblewrap"

    def __init__(self) -> None:
        system = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"]
        # Not the whole prefix: `python -m venv .` puts it among the user's own files.
        prefixes = {sys.prefix, sys.base_prefix, site.getuserbase()}
        program = Path(sys.executable)
        while program.is_symlink():  # uv, for one, links to Python through another folder
            program = program.parent / program.readlink()
            prefixes.add(os.path.normpath(program.parent.parent))
        parts = ["bin", "lib", "lib64", "pyvenv.cfg"]
        python = [Path(prefix, part) for prefix in prefixes for part in parts]
        self.visible = sorted(p for p in {*map(Path, system), *python, PACKAGE} if p.exists())

    def command(self, limits: Limits) -> list[str]:
        return [*self.confinement(), sys.executable, *RUNNER]

    def confinement(self) -> list[str]:
        words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--cap-drop", "ALL"]
        words += ["--die-with-parent", "--new-session", "--hostname", "localhost"]
        words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--chdir", "/tmp"]
        words += [word for path in self.visible for word in ("--ro-bind", str(path), str(path))]
        words += ["--ro-bind", str(Path(__file__).with_name("hosts")), "/etc/hosts"]  # for Otter
        return [*words, "--remount-ro", "/dev", "--remount-ro", "/"]

    def variables(self, home: str) -> dict[str, str]:
        return super().variables("/tmp")

    def memory_used(self, family: Sequence[psutil.Process]) -> int:
        """Its /tmp is held in memory too."""
        files = (shutil.disk_usage(f"/proc/{each.pid}/root/tmp").used for each in family[2:3])
        return super().memory_used(family) + sum(files)


class Docker(Unconfined):
    """The image that Otter builds from the Gradescope zip, and the Python inside it."""

    name = "Docker"

    def __init__(self, image: str, python: str) -> None:
        self.image, self.python = image, python

    def command(self, limits: Limits) -> list[str]:
        memory = limits.memory + OTTER_BYTES
        words = ["docker", "run", f"--name=lecturekit-{secrets.token_hex(8)}", "--rm", "-i"]
        words += ["--network=none", "--cap-drop=ALL", "--read-only", "--pids-limit=256"]
        words += [f"--memory={memory}", f"--memory-swap={memory}", "--workdir=/tmp"]
        words += ["--tmpfs=/tmp", "--tmpfs=/autograder"]  # the second covers the image's key
        words += [f"--env={name}={value}" for name, value in {"HOME": "/tmp", **ONE_THREAD}.items()]
        return [*words, self.image, self.python, *RUNNER]

    def variables(self, home: str) -> dict[str, str]:
        return dict(os.environ)  # for Docker's client; the container gets none of them

    def stop(self, process: subprocess.Popen[bytes]) -> None:
        if process.poll() is None and isinstance(process.args, list):
            _failure_of(["docker", "kill", process.args[2].removeprefix("--name=")])
        super().stop(process)


def choose_sandbox(autograder: Path, private: Iterable[Path]) -> Unconfined:
    """Bubblewrap if it works, or else Docker. Submissions must not see the `private` paths."""
    bubblewrap = Bubblewrap()
    if not (bubblewrap_fault := _failure_of([*bubblewrap.confinement(), sys.executable, "-c", ""])):
        for path in private:
            if any(path.resolve().is_relative_to(seen.resolve()) for seen in bubblewrap.visible):
                raise ValueError(f"{path} lies among Python's files, which submissions can read")
        return bubblewrap
    if not (docker_fault := _failure_of(["docker", "info"])):
        return _build_docker(autograder)
    raise ValueError(f"{NO_SANDBOX}\nbubblewrap: {bubblewrap_fault}\nDocker: {docker_fault}")


def _build_docker(autograder: Path) -> Docker:
    from otter.generate import OTTER_ENV_NAME
    from otter.grade.containers import build_image
    from otter.run import AutograderConfig
    from python_on_whales.exceptions import DockerException

    print("Building Otter's Docker image. The first time, this needs the network.", flush=True)
    config = AutograderConfig()
    try:
        image = build_image(str(autograder), "ubuntu:22.04", "lecturekit", config)
    except DockerException as error:
        raise ValueError(f"Docker could not build the image. {error}") from None
    return Docker(image, f"{config.miniconda_path}/envs/{OTTER_ENV_NAME}/bin/python")


def _failure_of(command: list[str]) -> str:
    """Why the command fails, or "" if it works."""
    if not shutil.which(command[0]):
        return "not installed"
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return (done.stderr.strip().partition("\n")[0] or "it does not start") * bool(done.returncode)


def _family(process: subprocess.Popen[bytes]) -> list[psutil.Process]:
    """The process and its descendants, the eldest first, while it runs."""
    with suppress(psutil.Error):
        if process.poll() is None:
            first = psutil.Process(process.pid)
            return [first, *first.children(recursive=True)]
    return []


def _read(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(MOST_OUTPUT_BYTES)
