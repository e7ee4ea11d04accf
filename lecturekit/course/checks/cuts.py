"""Check that any of the going-further sections can be cut."""

import ast
from collections.abc import Iterator
from typing import Any

from ..cells import defines, parse, tags
from .findings import Finding, advice, fault, in_words
from .running import run_cell, runnable
from .sections import OPTIONAL, Section


def names_from_optional_sections(sections: list[Section]) -> Iterator[Finding]:
    """Code that names what another going-further section defines, whether it ever runs or not."""
    owners: dict[str, str | None] = {}
    for section in sections:
        for cell in runnable(section.cells):
            nodes = list(ast.walk(parse(cell)))
            names = [node for node in nodes if isinstance(node, ast.Name)]
            own = {node.arg for node in nodes if isinstance(node, ast.arg)} | defines(cell)
            own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
            own |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
            for name in sorted({name.id for name in names} - own):
                if owners.get(name) not in (None, section.optional_heading):
                    message = f"It needs `{name}` from {owners[name]!r}, which may be cut."
                    yield fault(f"{message} Define it outside that section.", cell)
            for name in defines(cell):
                if owners.get(name, OPTIONAL) is not None:  # a name of the core stays one
                    owners[name] = section.optional_heading


def failures_after_cuts(
    sections: list[Section], names: dict[str, Any], depth: int = 0
) -> Iterator[Finding]:
    """Run the sections that lie under `depth` going-further headings, and then each deeper part.

    So it costs one run. Each part has only the names that the remaining cells before it define. The
    last goes first, so that none can prepare an object for a later one. An exercise leaves no names
    behind, as when it has a typo.
    """
    parts: dict[tuple[str, ...], tuple[dict[str, Any], list[Section]]] = {}
    exercises = [c for s in sections for c in s.cells if "exercise" in tags(c)]
    answers = set().union(*map(defines, exercises))
    for section in sections:
        optional = [i for i, heading in enumerate(section.headings) if OPTIONAL in heading]
        if len(optional) > depth:
            headings = tuple(section.headings[: optional[depth] + 1])
            parts.setdefault(headings, (dict(names), []))[1].append(section)
            continue
        for cell in runnable(section.cells):
            run = run_cell(cell, dict(names) if "exercise" in tags(cell) else names)
            error = run.error if run.failed else None
            for figure in run.figures:
                error = error or figure.at_preset(None).error
                figure.close()
            if isinstance(error, NameError) and error.name in answers:
                yield advice(f"It fails if a typo keeps `{error.name}` from being defined.", cell)
            elif error:
                message = f"Without the going-further sections above it, it has {in_words(error)}."
                yield fault(f"{message} Move what it needs out of them.", cell)
    for before, part in reversed(parts.values()):
        names.clear()  # functions look their globals up in this very dict
        names.update(before)
        yield from failures_after_cuts(part, names, depth + 1)
