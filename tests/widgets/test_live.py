"""A live figure as its author and its user meet it."""

import gc
import io

import ipywidgets
import numpy as np
import pytest
from PIL import Image

import lecturekit as lk
from lecturekit.course.checks.driving import ask, drag, uploaded
from lecturekit.course.checks.layout import layout_faults


def count_open_widgets():
    module = ipywidgets.widgets.widget
    return len(module._instances if hasattr(module, "_instances") else module.Widget.widgets)


def stepper(runs=None):
    @lk.live(n=(0, 9), height=(0.0, 1.0), presets={"End": {"n": 8, "step": -1}})
    def figure(ax, n=4):
        if runs is not None:
            runs.append(n)
        if n == 9:
            raise ValueError("Nine is <b>too $many$.")
        ax.set(xlim=(0, 9), ylim=(0, 1))

        def frame(step=lk.steps(n), height=0.5):
            ax.plot(step, height, "o")
            return f"{step} of {n} at {height}"

        return frame

    return figure


def shown(figure):
    return figure._image.picture["readout"]


def test_stepping_never_reruns_the_scene():
    runs = []
    figure = stepper(runs)
    before = figure._image.jpeg
    figure.controls["step"].value = 3
    figure.controls["height"].value = 0.25
    assert (runs, shown(figure)) == ([4], "3 of 4 at 0.25")
    assert before != figure._image.jpeg == figure.frame()


def test_a_preset_is_one_run_and_reset_undoes_it():
    runs = []
    figure = stepper(runs)
    figure.controls["height"].value = 0.25
    ask(figure, "preset", preset="End")
    assert (runs, shown(figure)) == ([4, 8], "8 of 8 at 0.5")
    ask(figure, "preset", preset=None)
    assert figure._board.values == figure.defaults == {"n": 4, "step": 0, "height": 0.5}
    assert list(figure.controls) == ["n", "step", "height"]


def test_a_preset_made_by_only_leaves_the_other_controls():
    @lk.live(n=(0, 9), presets={"End": lk.only(step=-1)})
    def figure(ax, n=4):
        return lambda step=lk.steps(n), colour=["red", "blue"]: f"{step} of {n}, {colour}"

    figure.controls["n"].value, figure.controls["colour"].value = 7, "blue"
    assert figure.at_preset("End").readout == "7 of 7, blue"
    figure.apply_preset("End")
    assert shown(figure) == "7 of 7, blue"


def test_the_stepper_follows_the_length_of_the_scenes_history():
    figure = stepper()
    for name, value, text in [("step", 3, "3 of 4"), ("n", 2, "2 of 2"), ("n", 7, "7 of 7")]:
        figure.controls[name].value = value
        assert shown(figure).startswith(text)
    assert [c["max"] for c in figure._image.picture["controls"] if c["kind"] == "stepper"] == [7]


def test_frame_leaves_the_controls_and_the_scene_alone():
    runs = []
    figure = stepper(runs)
    other = figure.frame(n=6, step=6)
    figure.frame(n=6, step=2)
    assert (figure._board.values, figure.controls["step"].max) == (figure.defaults, 4)
    figure.controls["step"].value = 1
    assert runs == [4, 6]
    figure.controls["n"].value = 6
    figure.controls["step"].value = 6
    assert figure._image.jpeg == other
    with pytest.raises(TypeError, match="no control called stepp"):
        figure.frame(stepp=1)


def test_an_error_is_a_message_and_the_figure_recovers():
    figure = stepper()
    figure.controls["n"].value = 9
    assert (shown(figure), figure._image.picture["failed"]) == ("Nine is <b>too $many$.", True)
    figure.controls["n"].value = 3
    assert shown(figure) == "0 of 3 at 0.5"


def test_a_bug_in_a_frame_names_its_kind_and_leaves_no_trace():
    @lk.live
    def figure(ax):
        def frame(broken=False):
            ax.plot([0, 1 + broken])
            return str(1 / (1 - broken))

        return frame

    before = figure.frame()
    assert figure.render(broken=True).readout.startswith("ZeroDivisionError")
    assert figure.frame() == before
    assert figure._repr_mimebundle_()[1]["lecturekit"] == {"live": True}
    figure.controls["broken"].value = True
    assert figure._repr_mimebundle_()[1]["lecturekit"]["error"] == "ZeroDivisionError"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"m": (0, 5)}, "m is not a parameter of the scene"),
        ({"n": (5, 9)}, "default n=2 is not among"),
        ({"n": (0, 5), "presets": {"A": {"n": 50}}}, "preset's n=50 is not among"),
        ({"n": None}, "not a control"),
        ({"presets": {"A": {"m": 1}}}, "no control called m"),
    ],
)
def test_a_wrong_declaration_is_an_error(options, cause):
    with pytest.raises(TypeError, match=cause):
        lk.live(**options)(lambda ax, n=2: None)


def test_any_ipywidget_and_any_value_can_be_a_control():
    tables = {"two": np.zeros(2), "three": np.zeros(3)}

    @lk.live(x=tables, n=lk.slider([1, 10, 100]), word=ipywidgets.Text("hi"))
    def figure(ax, x, word, n=10):
        return f"{len(x)} {n} {word}"

    figure.controls["x"].label = "three"
    assert shown(figure) == "3 10 hi"
    figure.apply_preset(None)
    assert shown(figure) == "2 10 hi"
    figure.controls["x"].value = tables["three"]
    assert (figure.controls["x"].label, shown(figure)) == ("three", "3 10 hi")


def test_a_drag_moves_the_nearest_point_and_stays_in_its_panel():
    @lk.live(panels=2)
    def figure(axes):
        axes[1].set(xlim=(0, 10), ylim=(0, 100))
        return lambda spots=lk.points([(1, 10), (9, 90)], panel=1): None

    box = figure._scenes.on_screen.panels[1].get_position()

    def place(x, y):
        return box.x0 + box.width * x / 10, 1 - box.y0 - box.height * y / 100

    drag(figure, place(8, 80), place(2, 20))
    assert np.allclose(figure.controls["spots"].value, [(1, 10), (2, 20)])
    drag(figure, place(0, 0), place(-5, 150))
    assert np.allclose(figure.controls["spots"].value, [(0, 100), (2, 20)])


def test_a_point_stays_within_its_bounds():
    @lk.live
    def figure(ax):
        return lambda spot=lk.points((0.5, 0.5), within=((0.2, 0), (1, 0.7))): None

    drag(figure, (0.5, 0.5), (0, 0))
    assert figure.controls["spot"].value == (0.2, 0.7)


@pytest.mark.parametrize(
    ("scene", "cause"),
    [(lambda n=2: None, "take the axes"), (lambda ax, n: None, "n needs a control")],
)
def test_a_wrong_signature_is_an_error(scene, cause):
    with pytest.raises(TypeError, match=cause):
        lk.live(scene)


def test_drawing_through_pyplot_gets_a_message():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    assert "not through plt" in lk.live(lambda ax: pyplot.plot([1])).render().readout
    assert pyplot.get_fignums() == []


def test_an_upload_outlasts_presets_that_name_no_other_data():
    presets = {"Big": {"n": 3}, "Other": {"data": "b"}}

    @lk.live(data=["a", "b"], file=lk.upload(instead_of="data"), presets=presets)
    def figure(ax, data="a", n=1, file=None):
        return f"{file.name if file else data} {n}"

    figure.controls["file"].value = [uploaded("mine.csv", b"x")]
    foreseen = [figure.at_preset(name).readout for name in ("Big", "Other", None)]
    assert foreseen == ["mine.csv 3", "b 1", "a 1"]
    figure.apply_preset("Big")
    assert (shown(figure), figure.controls["data"].disabled) == ("mine.csv 3", True)
    figure.apply_preset("Other")
    assert (shown(figure), figure.controls["data"].disabled) == ("b 1", False)


def test_an_upload_reaches_the_scene_until_reset():
    @lk.live(file=lk.upload())
    def figure(ax, file=None):
        return f"{file.name}: {file.read()}" if file else "none"

    figure.controls["file"].value = [uploaded("a.csv", b"x")]
    assert shown(figure) == "a.csv: b'x'"
    figure.apply_preset(None)
    assert shown(figure) == "none"


@pytest.mark.parametrize(("suffix", "mark"), [("png", b"PNG"), ("svg", b"<svg"), ("pdf", b"%PDF")])
def test_save(tmp_path, suffix, mark):
    figure = stepper()
    before = figure.frame()
    figure.save(tmp_path / f"a.{suffix}", step=2)
    assert mark in (tmp_path / f"a.{suffix}").read_bytes()[:300]
    assert figure.frame() == before


def test_a_failed_save_leaves_the_old_file(tmp_path):
    figure = stepper()
    figure.save(tmp_path / "a")
    before = (tmp_path / "a.png").read_bytes()
    with pytest.raises(ValueError, match="Nine"):
        figure.save(tmp_path / "a.png", n=9)
    assert (tmp_path / "a.png").read_bytes() == before


def test_a_dense_screen_gets_more_pixels_without_a_refit():
    runs = []
    figure = stepper(runs)
    figure._image.density = 2
    assert (Image.open(io.BytesIO(figure._image.jpeg)).size, runs) == ((1760, 720), [4])


@pytest.mark.parametrize("bar", [False, True])
def test_long_labels_and_colour_bars_are_not_cut_off(bar):
    @lk.live(panels=2)
    def figure(axes):
        axes[0].barh(["a rather long category"], [1])
        axes[1].set(ylim=(-123456, 0), ylabel="L")
        if bar:
            axes[1].figure.colorbar(axes[1].scatter([0], [0], c=[1e3]), label="value")

    assert layout_faults(figure, {}) == []


@pytest.mark.parametrize("height", [100, 333, 470, 2000])
def test_the_picture_has_the_height_asked_for(height):
    @lk.live(picture_height=height, height=(0, 9))
    def figure(ax, height=3):
        ax.set(xlabel="x", yticks=[], title="title")
        return str(1 // height)

    assert figure.render().picture.size == figure.render(height=0).picture.size == (880, height)
    assert layout_faults(figure, {}) == []
    figure._image.density = 2
    assert figure.render().picture.size == (1760, 2 * height)


@pytest.mark.parametrize("height", [4.5, 0, 10**6, (1, 5)])
def test_an_impossible_height_is_an_error(height):
    with pytest.raises((TypeError, ValueError), match="picture_height"):
        lk.live(picture_height=height)(lambda ax: None)


def test_menus_follow_the_columns_of_an_upload():
    @lk.live(file=lk.upload())
    def figure(ax, file=None):
        columns = file.read().decode().split(",") if file else ["a", "b"]
        return lambda x=columns, y=columns[1:] + columns[:1]: f"{x} {y}"

    def upload(content):
        figure.controls["file"].value = [uploaded("mine.csv", content)]
        return shown(figure), figure.controls["x"].options

    figure.controls["x"].value = "b"
    assert upload(b"p,q,r") == ("p q", ("p", "q", "r"))
    figure.controls["y"].value = "r"
    assert shown(figure) == "p r"
    assert upload(b"r,s") == ("r s", ("r", "s"))
    figure.controls["x"].value = "s"
    assert upload(b"r,s") == ("s s", ("r", "s"))
    figure.apply_preset(None)
    assert shown(figure) == "a b"


def test_an_image_upload_names_the_formats_that_browsers_leave_out():
    figure = lk.live(lambda ax, file=lk.upload("image/*"): None)
    accepted = set(figure.controls["file"].accept.split(","))
    assert accepted >= {"image/*", ".tif", ".tiff", ".heic", ".pgm", ".ppm"}


@pytest.mark.parametrize("collecting", [False, True])
def test_a_figure_leaves_the_garbage_collector_as_it_was(collecting, shell):
    frozen = gc.get_freeze_count()
    (gc.enable if collecting else gc.disable)()
    try:
        stepper().controls["n"].value = 9  # which raises in the scene
        assert (gc.isenabled(), gc.get_freeze_count()) == (collecting, frozen)
    finally:
        gc.enable()


def test_running_a_cell_again_closes_its_old_widgets(shell):
    stepper()
    open_widgets = count_open_widgets()
    for shell.execution_count in (2, 3, 4):
        stepper()
    assert count_open_widgets() == open_widgets
