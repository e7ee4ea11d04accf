"""Set up .venv from the pinned versions, then open the course. See docs/setup.md.

python3 run.py                      copy the lectures to my-lectures/ and open them
python3 run.py test                 run every check
python3 run.py bench [NAME...]      run the benchmarks
python3 run.py refresh [FILE...]    re-run notebooks and store their outputs
python3 run.py pin [--upgrade]      rewrite requirements.txt from pyproject.toml
python3 run.py present 3            any other words go to the `lecturekit` command
"""

import contextlib
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
PIN = "uv pip compile pyproject.toml --extra test --universal --python-version 3.11 --quiet"
PIN += " --no-header --no-annotate --output-file requirements.txt"


def run(*command, cwd=ROOT):
    env = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}"}
    with subprocess.Popen([str(word) for word in command], cwd=cwd, env=env) as process:
        while process.returncode is None:
            # Ctrl+C reaches the child too, and JupyterLab asks before it stops.
            with contextlib.suppress(KeyboardInterrupt):
                process.wait()
    if process.returncode:
        sys.exit(process.returncode)


def install():
    """Make the environment, unless one was completed here from the same files."""
    jupyter = sorted((ROOT / "lecturekit/course/jupyter").rglob("*.*"))
    sources = [ROOT / "requirements.txt", ROOT / "pyproject.toml", *jupyter]
    wanted = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    home = f"{sys.version} in {ROOT}\n".encode()
    stamp = VENV / "installed"
    found = stamp.read_bytes() if stamp.exists() and PYTHON.exists() else b""
    if found == home + wanted.encode():
        return
    print("Setting up .venv; the first time takes a few minutes.", flush=True)
    stamp.unlink(missing_ok=True)
    if not found.startswith(home):
        venv.create(VENV, clear=True, symlinks=os.name != "nt", with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--no-deps"]
    run(*pip, "--requirement", "requirements.txt", "--editable", ".")
    stamp.write_bytes(home + wanted.encode())


def main(command="lab", *words):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"The course needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    if command in ("-h", "--help"):
        return print(__doc__)
    if command.startswith("-"):
        command, words = "lab", (command, *words)
    install()
    if command == "test":
        run(PYTHON, "-m", "ruff", "check")
        run(PYTHON, "-m", "ruff", "format", "--check")
        run(PYTHON, "-m", "mypy")
        run(BIN / "lint-imports")
        os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
        # A notebook's cells share a kernel, so each file stays with one worker.
        run(PYTHON, "-m", "pytest", "-n", "auto", "--maxprocesses=4", "--dist=loadfile", *words)
    elif command == "bench":
        scripts = sorted((ROOT / "benchmarks").glob("*.py"))
        names = [path.stem for path in scripts if b"\ndef main(" in path.read_bytes()]
        for name in words or names:
            if name not in names:
                sys.exit(f"There is no benchmark {name!r}; choose from {', '.join(names)}.")
            run(PYTHON, "-m", f"benchmarks.{name}")
    elif command == "refresh":
        notebooks = words or sorted((ROOT / "notebooks").glob("*.ipynb"))
        run(PYTHON, "-m", "lecturekit.course.refresh", *notebooks, cwd=None)
    elif command == "pin":
        run(PYTHON, "-m", "pip", "install", "--quiet", "uv")
        run(PYTHON, "-m", *PIN.split(), *words)
    else:
        run(PYTHON, "-m", "lecturekit.course", command, *words, cwd=None)


if __name__ == "__main__":
    main(*sys.argv[1:])
