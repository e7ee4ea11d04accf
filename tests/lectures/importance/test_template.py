"""The template model against direct sums, and the drawings that select what they show."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from scipy.special import softmax

import lecturekit as lk
from lecturekit.course.checks.driving import uploaded
from lecturekit.lectures import importance as mc
from lecturekit.lectures.importance.template import profile_distances
from tests.lectures.readouts import numbers_in


@pytest.mark.parametrize("side", [5, 15])
def test_the_template_model_matches_direct_sums(side):
    photo, half = np.random.default_rng(0).random((20, 23)), side // 2
    search = mc.cut_patch(photo, (12, 9), 3.0, side)
    positions, exact = search.exact
    windows = [photo[y - half : y + half + 1, x - half : x + half + 1] for x, y in positions]
    gaps = search.patch - np.array(windows)
    assert exact == pytest.approx(softmax(-(gaps**2).sum(axis=(1, 2)) / 18))
    assert softmax(search.log_target(positions)) == pytest.approx(exact)
    profiles = np.vstack([np.eye(side).repeat(side, 1), np.tile(np.eye(side), side)])
    projected = gaps.reshape(len(gaps), -1) @ np.linalg.pinv(profiles, 1e-9) @ profiles
    assert profile_distances(photo, search.patch).ravel() == pytest.approx((projected**2).sum(1))


@pytest.mark.parametrize(
    ("shape", "levels"), [((1, 1), 256), ((3, 900), 256), ((900, 40, 3), 256), ((200, 300), 1)]
)
def test_any_photograph_can_be_searched(shape, levels):
    file = io.BytesIO()
    pixels = np.random.default_rng(0).integers(levels, size=shape, dtype=np.uint8)
    Image.fromarray(pixels).save(file, "PNG")
    upload = (uploaded("photo.png", file.getvalue()),)
    for proposal in ["profiles", "uniform", "best match"]:
        assert 0 <= numbers_in(4, "find_the_template", file=upload, proposal=proposal)[0] <= 1
    assert 0 <= numbers_in(4, "patch_search_lab", file=upload, budget=1000)[0] <= 1


def test_the_weights_are_drawn_out_into_the_tails():
    ax, q = Figure().subplots(), mc.centred("Student-t", 0.3)
    run = lk.importance_sample(mc.log_normal, q, 10_000, vectorized=True, rng=0)
    mc.weight_axes(ax)
    mc.draw_weights(ax, run)
    x, w = ax.lines[0].get_data()
    assert w.max() == np.exp(run.log_weights.max())
    assert w[np.abs(x) > 4].max() < w.max() / 10


@pytest.mark.parametrize(("value", "arrows"), [(0.01, 0), (2.49, 0), (-1, 1), (3, 1)])
def test_only_an_estimate_off_the_scale_gets_arrowheads(value, arrows):
    ax = Figure().subplots()
    ax.set_ylim(0, 2.5)
    mc.draw_running(ax, np.full(100, value))
    assert len(ax.lines) == 1 + arrows
