"""What a cell is for, and which names it defines and uses. Its code may be half typed."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator

from nbformat import NotebookNode


def tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def add_tag(cell: NotebookNode, tag: str) -> None:
    cell.metadata["tags"] = list(dict.fromkeys([*tags(cell), tag]))


def same_text(cell: NotebookNode, other: NotebookNode) -> bool:
    return (cell.cell_type, cell.source.strip()) == (other.cell_type, other.source.strip())


def first_line(cell: NotebookNode) -> str:
    """Enough of the cell for its owner to find it."""
    return cell.source.strip().partition("\n")[0][:60]


def is_private(cells: list[NotebookNode]) -> bool:
    """Whether their notebook is for the instructor alone, as the source of a homework is."""
    return any(tag.casefold() == "private" for cell in cells for tag in tags(cell))


def is_exercise(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and bool({"exercise", "lab"} & set(tags(cell)) or _checks(cell))


def checked(cell: NotebookNode) -> set[str]:
    """The names of the functions that the cell passes to `lk.check`."""
    return {answer.id for answer in _checks(cell) if isinstance(answer, ast.Name)}


def calls(code: ast.AST, *names: str) -> list[ast.Call]:
    """The calls in `code` to these functions of lecturekit."""
    spelling = rf"((lk|lecturekit)\.)?({'|'.join(names)})"
    found = (node for node in ast.walk(code) if isinstance(node, ast.Call))
    return [call for call in found if re.fullmatch(spelling, ast.unparse(call.func))]


def parse(cell: NotebookNode) -> ast.Module:
    """The cell's code. Of code with a syntax error, the lines that make sense alone."""
    if cell.cell_type != "code":
        return ast.parse("")
    # A line such as `%time fit = f(x)` is Python after its first word.
    source = re.sub(r"(?m)^%time(it)? +", "", cell.source)
    if whole := python(source) or python(re.sub(r"(?m)^[%!].*", "", source)):
        return whole
    lines = (python(line) or python(f"{line} ...") for line in source.splitlines())
    return ast.Module([statement for line in lines if line for statement in line.body], [])


def python(source: str) -> ast.Module | None:
    """The syntax tree of `source`, or None if it is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(source, "cell", "exec")
            return ast.parse(source)
    except (SyntaxError, ValueError):
        return None


def defines(cell: NotebookNode) -> set[str]:
    """The global names that the cell gives a value."""
    return set().union(*map(bound_by, parse(cell).body))


def functions(cell: NotebookNode) -> set[str]:
    """The names of the functions that the cell defines, or quotes in its text."""
    return set(re.findall(r"(?:\bdef |\b(?=\w+ *= *lambda\b))(\w+)", cell.source))


def uses(cell: NotebookNode) -> set[str]:
    """The global names that the cell reads, at once or inside its functions."""
    return _read_in(scope for table in _tables(cell) for scope in _scopes(table))


def read_later(cell: NotebookNode) -> set[str]:
    """The global names that the cell's functions read, whenever they are called."""
    inner = (child for table in _tables(cell) for child in table.get_children())
    return _read_in(scope for table in inner for scope in _scopes(table))


def bound_by(node: ast.AST) -> set[str]:
    """The global names that one statement gives a value."""
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Name(id=name, ctx=ast.Store()):
            return {name}
        case ast.alias(name=name, asname=alias):
            return {alias or name.partition(".")[0]}
        case ast.comprehension() | ast.Lambda():
            return set()
    return set().union(*map(bound_by, ast.iter_child_nodes(node)))


def _tables(cell: NotebookNode) -> list[symtable.SymbolTable]:
    return [symtable.symtable(ast.unparse(line), "cell", "exec") for line in parse(cell).body]


def _read_in(scopes: Iterator[symtable.SymbolTable]) -> set[str]:
    symbols = (symbol for scope in scopes for symbol in scope.get_symbols())
    return {s.get_name() for s in symbols if s.is_referenced() and s.is_global()}


def _scopes(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield table
    for child in table.get_children():
        yield from _scopes(child)


def _checks(cell: NotebookNode) -> list[ast.expr]:
    """The answer in each call of `lk.check`. A figure may check too, but sets no exercise."""
    statements = (s for s in parse(cell).body if not isinstance(s, ast.FunctionDef))
    found = (call for statement in statements for call in calls(statement, "check"))
    arguments = ([*call.args, *(keyword.value for keyword in call.keywords)] for call in found)
    return [given[1] for given in arguments if len(given) > 1]
