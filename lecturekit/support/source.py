"""Show the code that really runs."""

import inspect
import textwrap
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class Passage:
    """Markdown that a notebook typesets and a terminal prints."""

    markdown: str

    def __repr__(self) -> str:
        return self.markdown

    def _repr_markdown_(self) -> str:
        return self.markdown


def source(*objects: Any) -> Passage:
    """The source of functions, methods or classes, as a highlighted block."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(item)) for item in objects)
    return Passage(f"```python\n{code}```")
