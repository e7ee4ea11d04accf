"""Remember a drawn scene, tell what a frame did to it, and undo that."""

from copy import copy, deepcopy
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text


class Snapshot:
    """The state of a figure just after it was drawn.

    matplotlib marks an artist stale whenever it is changed. Axes and their axis objects go stale
    on any addition too, so for those the settings themselves are compared.
    """

    def __init__(self, figure: Figure) -> None:
        everything = figure.findobj()
        self.axes = [artist for artist in everything if isinstance(artist, Axes)]
        self._parents: list[Artist] = [figure, *self.axes]
        self._children = set(self._present())
        self._watched = [a for a in everything if not isinstance(a, Figure | Axes | Axis)]
        labels = [axis.label for ax in self.axes for axis in (ax.xaxis, ax.yaxis)]
        self._undoable = {
            artist: _attributes(vars(artist))
            for artist in [*self._children, *labels]
            if type(artist) in (Text, Line2D)
        }
        self._views = [_View(ax) for ax in self.axes]
        self.settle()

    def settle(self) -> None:
        """Forget the marks that drawing itself leaves."""
        for artist in self._watched:
            if artist.stale:
                artist.stale = False

    def compare(self) -> "Changes":
        """What has happened since the snapshot."""
        present = self._present()
        added = [artist for artist in present if artist not in self._children]
        moved = [view.moved() for view in self._views]
        edited = [artist for artist in self._watched if artist.stale]
        lasting = (
            len(present) - len(added) < len(self._children)
            or any(isinstance(artist, Axes) for artist in added)
            or any(artist not in self._undoable for artist in edited)
            or any(view.settings != _settings(view.ax) for view in self._views)
        )
        return Changes(added, edited, any(moved), lasting)

    def undo(self, changes: "Changes") -> None:
        """Put the figure back, after changes that were not lasting."""
        for artist in changes.added:
            artist.remove()
        for artist in changes.edited:
            vars(artist).update(_attributes(self._undoable[artist]))
        for view in self._views:
            view.restore()
        self.settle()

    def _present(self) -> list[Artist]:
        return [child for parent in self._parents for child in parent.get_children()]


class Changes:
    """The artists that a frame added or edited, and whether it did more than can be undone."""

    def __init__(
        self, added: list[Artist], edited: list[Artist], moved: bool, lasting: bool
    ) -> None:
        self.added, self.edited, self.lasting = added, edited, lasting
        flat = all(getattr(artist.axes, "name", "") != "3d" for artist in added)
        self.only_added = flat and not (edited or moved or lasting)


class _View:
    """What plotting changes in an Axes besides its children: limits and the colour cycle."""

    def __init__(self, ax: Any) -> None:
        self.ax = ax
        self.limits = ax.get_xlim(), ax.get_ylim()
        self.automatic = ax.get_autoscalex_on(), ax.get_autoscaley_on()
        self.data_limits = ax.dataLim.frozen()
        self.empty = ax.ignore_existing_data_limits
        self.containers = list(ax.containers)
        self.cycles = deepcopy((ax._get_lines, ax._get_patches_for_fill))
        self.settings = _settings(ax)

    def moved(self) -> bool:
        return (self.ax.get_xlim(), self.ax.get_ylim()) != self.limits

    def restore(self) -> None:
        ax = self.ax
        if self.moved():
            ax.set(xlim=self.limits[0], ylim=self.limits[1])
        ax.set_autoscalex_on(self.automatic[0])
        ax.set_autoscaley_on(self.automatic[1])
        ax.dataLim = self.data_limits.frozen()
        ax.ignore_existing_data_limits = self.empty
        ax.containers[:] = self.containers
        ax._get_lines, ax._get_patches_for_fill = deepcopy(self.cycles)


def _settings(ax: Axes) -> list[Any]:
    settings: list[Any] = [ax.axison, ax.get_visible(), ax.get_frame_on(), ax.get_aspect()]
    settings += [ax.get_box_aspect(), ax.get_anchor(), ax.get_position(original=True).bounds]
    for axis in (ax.xaxis, ax.yaxis):
        settings += [axis.get_scale(), axis.get_visible(), axis.get_label_position()]
        for ticker in (axis.major, axis.minor):
            settings += [ticker.locator, ticker.formatter]
    return settings


def _attributes(state: dict[str, Any]) -> dict[str, Any]:
    # Setters replace a line's or a text's attributes, except for the font, which they edit.
    return {key: copy(v) if key == "_fontproperties" else v for key, v in state.items()}
