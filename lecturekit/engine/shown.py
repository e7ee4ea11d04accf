"""A history that is stored in one form and read in another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False, repr=False)
class Shown(Sequence[Any]):
    """A history whose entries are made from another's when they are asked for."""

    states: Sequence[Any]
    show: Callable[[Any], Any]

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, index: Any) -> Any:
        found = self.states[index]
        return tuple(map(self.show, found)) if isinstance(index, slice) else self.show(found)

    def __repr__(self) -> str:
        return repr(self.states)
