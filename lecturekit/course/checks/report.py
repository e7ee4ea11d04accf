"""Give notebooks all the checks, and print what was found."""

import textwrap
from pathlib import Path

from nbformat import NotebookNode

from .cuts import names_from_optional_sections
from .findings import Finding, fault, place, read_cells
from .sections import sections_of
from .structure import structure_findings
from .supervising import run_apart

LONGEST_TIMEOUT = 86_400


def check_notebooks(paths: list[Path], seconds: float) -> bool:
    """Whether none has a fault. `seconds` is the limit for one cell, picture or answer."""
    if not 0 < seconds <= LONGEST_TIMEOUT:
        raise ValueError(f"--timeout must be above 0, and at most {LONGEST_TIMEOUT} seconds")
    faults = 0
    for path in paths:
        print(f"Checking {path}", flush=True)
        try:
            cells = read_cells(path)
        except (OSError, ValueError) as error:
            cells, found = [], [fault(str(error))]
        else:
            found = _findings(cells, path, seconds)
        for finding in sorted(found, key=lambda each: (not each.is_fault, each.cell)):
            where = f", {place(cells[finding.cell - 1])}" if finding.cell else ""
            print(f"  {'FAULT' if finding.is_fault else 'advice'}{where}")
            print(textwrap.indent(finding.message, "    "))
        count = sum(finding.is_fault for finding in found)
        print(f"{path}: {count or 'no'} fault{'s' * (count != 1)}", flush=True)
        faults += count
    return not faults


def _findings(cells: list[NotebookNode], path: Path, seconds: float) -> list[Finding]:
    sections = sections_of(cells)
    from_runs = [*run_apart("whole", path, seconds), *names_from_optional_sections(sections)]
    # A notebook that fails whole would fail in the same places when cut.
    if any(s.optional_heading for s in sections) and not any(f.is_fault for f in from_runs):
        from_runs += run_apart("cut", path, seconds)
    return [*structure_findings(cells, path.parent), *from_runs]
