"""The kernel's answers to the player in the browser."""

import threading
from unittest.mock import Mock

import ipywidgets
import numpy as np
import pytest

import lecturekit as lk
from lecturekit.course.checks.driving import ask
from lecturekit.widgets import figure as figure_module
from tests.widgets.test_live import shown, stepper


def listen(figure):
    """The list that will hold each message to the player, with its picture."""
    heard = []
    figure._image.send = lambda message, buffers=(None,): heard.append((message, *buffers))
    return heard


def test_a_picture_fetched_ahead_is_the_one_asked_for_later_and_moves_nothing():
    figure = stepper()
    heard = listen(figure)
    ask(figure, "ahead", values={"step": 2, "height": 0.25})
    assert figure._board.values == figure.defaults
    ask(figure, "draw", values={"step": 2, "height": 0.25})
    (ahead, ahead_jpeg), (asked, asked_jpeg) = heard
    assert ahead["picture"] == asked["picture"]
    assert ahead_jpeg == asked_jpeg == figure.frame()
    assert asked["picture"]["readout"] == "2 of 4 at 0.25"


def test_a_picture_that_the_player_kept_moves_the_controls_without_drawing():
    runs = []
    figure = stepper(runs)
    heard = listen(figure)
    ask(figure, "draw", values={"n": 7})
    kept = heard[0][0]["picture"]
    figure.apply_preset(None)
    ask(figure, "moved", layout=kept["layout"], values={"n": 7, "step": 6})
    assert (runs, len(heard)) == ([4, 7, 4], 1)
    assert figure.render().readout == "6 of 7 at 0.5"
    figure._receive({"kind": "opened"}, [])
    assert shown(figure) == "6 of 7 at 0.5"


def test_a_request_is_read_with_the_controls_that_the_player_had_when_it_asked():
    figure = stepper()
    heard, layout = listen(figure), figure._image.picture["layout"]
    for n in (5, 6, 3):  # a drag, with all its requests on their way at once
        ask(figure, "draw", layout=layout, values={"n": n, "step": 4})
    assert [message["picture"]["values"]["step"] for message, _ in heard] == [5, 6, 3]


@pytest.mark.parametrize(("n", "fails"), [(4, False), (7, False), (9, True)])
def test_a_request_to_draw_sets_the_widgets_once(n, fails):
    figure = stepper()
    heard, show = listen(figure), Mock(wraps=figure._board.show)
    figure._board.show = show
    ask(figure, "draw", values={"n": n, "step": 2, "height": 0.25})
    ((answer, _),) = heard
    assert (show.call_count, answer["picture"]["failed"]) == (1, fails)
    assert (
        figure._board.values == answer["picture"]["values"] == {"n": n, "step": 2, "height": 0.25}
    )


def test_a_scene_that_fails_at_its_defaults_still_has_its_controls():
    figure = lk.live(n=(0, 5))(lambda ax, n=0: str(6 // n))
    figure.controls["n"].value = 2
    assert shown(figure) == "3"
    figure.apply_preset(None)
    assert figure._board.values == {"n": 0}


def test_a_slow_scene_is_not_run_unasked(monkeypatch):
    monkeypatch.setattr(figure_module, "QUICK_SCENE_SECONDS", 0)
    runs = []
    figure = stepper(runs)
    heard = listen(figure)
    ask(figure, "ahead", values={"n": 5})
    ask(figure, "ahead", values={"step": 1})
    assert (runs, [jpeg is not None for _, jpeg in heard]) == ([4], [False, True])


@pytest.mark.parametrize(
    ("abbreviation", "sent", "received"),
    [
        ((0, 5), 3, 3),
        ((0.0, 5.0), 3, 3.0),
        (["a", "b"], 1, "b"),
        ([("one", 1), ("two", 2)], 1, 2),
        ({"none": None, "pair": (1, 2)}, 1, (1, 2)),
        (range(5, 9), 1, 6),
        (lk.slider([1, 10, 100]), 2, 100),
        (False, 1, True),
    ],
)
def test_values_keep_their_types(abbreviation, sent, received):
    figure = lk.live(x=abbreviation)(lambda ax, x: repr(x))
    heard = listen(figure)
    ask(figure, "draw", values={"x": sent})
    picture = heard[0][0]["picture"]
    assert (picture["readout"], picture["values"]) == (repr(received), {"x": sent})


def test_an_upload_and_an_authors_own_widget_stay_in_the_kernel():
    own = ipywidgets.IntSlider(7)

    @lk.live(file=lk.upload(), own=own, n=(0, 5))
    def figure(ax, own, file=None, n=0):
        return f"{own} {file and file.read()} {n}"

    assert figure.widget.children[0].children == (own,)
    ask(figure, "upload", buffers=[memoryview(b"abc")], name="file", file="a.csv", values={"n": 2})
    assert figure._image.picture["values"] == {"file": "a.csv", "n": 2}
    ask(figure, "draw", values={"n": 3})
    assert figure._readout == "7 b'abc' 3"


def test_rings_are_placed_where_they_are_drawn():
    @lk.live(panels=2)
    def figure(axes):
        axes[1].set(xlim=(1, 1000), xscale="log", ylim=(0, 1))
        return lambda spot=lk.points((10, 0.75), panel=1): None

    (ring,) = figure._image.picture["handles"]
    (left, right), (top, bottom) = ring["panel"]
    assert left > 0.5
    assert ring["at"] == pytest.approx([left + (right - left) / 3, top + (bottom - top) / 4])
    x, y = np.round(np.multiply(ring["at"], (880, 360))).astype(int)
    assert np.asarray(figure.render().picture)[y, x + 5 : x + 15].min() < 40


def test_kept_pictures_are_dropped_once_when_cells_run(shell):
    heard = listen(stepper())
    for _ in range(2):
        shell.events.trigger("pre_run_cell", None)
        shell.events.trigger("post_run_cell", None)
    assert heard == [({"kind": "forget"}, None)]


@pytest.mark.parametrize("call", ["f()", "globals()['f']()"])
def test_a_scene_runs_again_only_when_what_it_calls_has_changed(call):
    names = {"lk": lk, "runs": []}
    source = f"@lk.live\ndef figure(ax):\n runs.append({call})\n return lambda n=(0, 9): None"
    exec(f"f = lambda: 1\n{source}", names)
    for cell in ("other = 5", "f = lambda: 2", "other = 6"):
        exec(cell, names)
        names["figure"].controls["n"].value += 1
    assert names["runs"] == [1, 2]


def test_a_request_on_another_thread_waits_for_the_running_cell(shell):
    figure = stepper()
    heard = listen(figure)
    shell.events.trigger("pre_run_cell", None)
    heard.clear()
    thread = threading.Thread(target=ask, args=(figure, "draw"))
    thread.start()
    thread.join(0.5)
    during = len(heard)
    shell.events.trigger("post_run_cell", None)
    thread.join()
    assert (during, len(heard)) == (0, 1)


@pytest.mark.parametrize(("made_by", "waits"), [("execute_request", True), ("comm_msg", False)])
def test_it_also_waits_for_the_cell_that_made_the_first_figure(shell, made_by, waits):
    shell.get_parent = lambda: {"header": {"msg_type": made_by}}
    figure = stepper()
    thread = threading.Thread(target=ask, args=(figure, "draw"))
    thread.start()
    thread.join(0.5 if waits else 60)
    waited = thread.is_alive()
    shell.events.trigger("post_run_cell", None)
    thread.join()
    assert waited == waits


def test_a_request_that_waited_while_its_cell_ran_again_is_dropped():
    figure = stepper()
    heard = listen(figure)
    figure.close()
    ask(figure, "draw", values={"step": 2})
    assert heard == []
