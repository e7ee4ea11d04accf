"""Split a notebook at its headings, and tell the core of one class from the rest."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from nbformat import NotebookNode

OPTIONAL = "(going further)"
AFTER_CLASS = ("Lab", "Pen-and-paper problems", "Further reading")
FENCE_OR_HEADING = re.compile(r"(?ms)^```.*?^```|^(#+ )")


@dataclass
class Section:
    """A heading, the headings above it from the outermost, and its cells up to the next one."""

    headings: list[str]
    cells: list[NotebookNode] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.headings[-1]

    @property
    def optional_heading(self) -> str | None:
        """The outermost heading that marks it as going further, if any."""
        return next((heading for heading in self.headings if OPTIONAL in heading), None)

    @property
    def is_core(self) -> bool:
        after_class = any(heading.split(":")[0] in AFTER_CLASS for heading in self.headings)
        return not (self.optional_heading or after_class)


def sections_of(cells: list[NotebookNode]) -> list[Section]:
    """A Markdown cell with a heading in its middle counts as two cells."""
    sections = [Section([""])]  # what stands above the first heading
    levels: dict[int, str] = {}
    for cell in cells:
        if cell.cell_type != "markdown":
            sections[-1].cells.append(cell)
            continue
        starts = [found.start() for found in FENCE_OR_HEADING.finditer(cell.source) if found[1]]
        for start, end in pairwise(sorted({0, *starts, len(cell.source)})):
            part = cell.source[start:end]
            if heading := re.match(r"(#+) (.*)", part):
                level = len(heading[1])
                levels = {n: text for n, text in levels.items() if n < level} | {level: heading[2]}
                sections.append(Section(list(levels.values())))
            sections[-1].cells.append(NotebookNode({**cell, "source": part}))
    return [section for section in sections if section.cells]
