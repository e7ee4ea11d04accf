"""Write a small working example for an author to start from."""

import os
import re
import unicodedata
from pathlib import Path

from lecturekit.support.files import write_whole

EXAMPLES = Path(__file__).parent / "examples"


def kinds() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.ipynb"))


def write_example(kind: str, file: Path) -> list[Path]:
    """Write the notebook `file`, and the module of its exercises if it has one. Return both."""
    if file.is_dir():
        raise ValueError(f"{file} is a folder; name the notebook, as in {file / kind}.ipynb")
    notebook = file.with_name(file.name.removesuffix(".ipynb") + ".ipynb")
    # Python normalises a name in an import, and it cannot begin with a digit.
    module = "exercises_" + re.sub(r"\W+", "_", unicodedata.normalize("NFKC", notebook.stem))
    example = f"exercises_{kind}"
    sources = {notebook: f"{kind}.ipynb", notebook.with_name(f"{module}.py"): f"{example}.py"}
    sources = {path: name for path, name in sources.items() if (EXAMPLES / name).exists()}
    for path in sources:
        if os.path.lexists(path):
            raise ValueError(f"{path} exists already; choose another name. Nothing was changed.")
    notebook.parent.mkdir(parents=True, exist_ok=True)
    for path, name in sources.items():
        write_whole(path, (EXAMPLES / name).read_bytes().replace(example.encode(), module.encode()))
    return list(sources)
