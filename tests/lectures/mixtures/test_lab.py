"""The lab of lecture 3, done through its figure: rightly, wrongly, and on real photographs."""

import io
import re
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from scipy import stats
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

import lecturekit as lk
from lecturekit.course.checks.driving import uploaded
from lecturekit.lectures import mixtures as gm
from lecturekit.lectures.mixtures import lab, photographs
from tests.lectures.answers import assert_accepted, assert_refused, each
from tests.lectures.quotes import Quotes
from tests.notebooks.running import NOTEBOOKS, cells_of, lecture, readout

pytestmark = pytest.mark.filterwarnings("error")
says = Quotes(3)


def log_density(X, mean, covariance):
    return stats.multivariate_normal(mean, covariance).logpdf(X)


def by_cholesky(X, mean, covariance):
    factor = np.linalg.cholesky(covariance)
    standard = solve_triangular(factor, (X - mean).T, lower=True)
    return stats.norm.logpdf(standard).sum(axis=0) - np.log(factor.diagonal()).sum()


def e_step(X, weights, means, covariances, log_density):
    terms = np.zeros((len(X), len(weights)))
    for k, weight in enumerate(weights):
        terms[:, k] = np.log(weight) + log_density(X, means[k], covariances[k])
    return softmax(terms, axis=1), logsumexp(terms, axis=1).mean()


def m_step(X, r, bias=True):
    means = [np.average(X, axis=0, weights=column) for column in r.T]
    covariances = [np.cov(X.T, aweights=column, bias=bias) + np.eye(3) / 1e5 for column in r.T]
    return r.mean(axis=0), np.array(means), np.array(covariances)


def segment(photo, X, centres, steps, log_density, e_step, m_step):
    distances = cdist(X, centres)
    parameters = m_step(X, 1.0 * (distances == distances.min(axis=1, keepdims=True)))
    for _ in range(steps):
        parameters = m_step(X, e_step(X, *parameters, log_density)[0])
    r, score = e_step(np.vstack(photo), *parameters, log_density)
    return r.reshape(*photo.shape[:2], -1).argmax(axis=2), score, *parameters


NAMES = [exercise.name for exercise in lab.LAB]
RIGHT = dict(zip(NAMES, [log_density, e_step, m_step, segment], strict=True))


@pytest.fixture
def figure_with():
    """Runs the figure's cell after a student has defined these functions."""
    (source,) = [c.source for c in cells_of(NOTEBOOKS[3], "code") if "lk.run_lab(" in c.source]
    figures = []

    def run(functions):
        names = {"lk": lk, "gm": gm, **functions}
        exec(source, names)
        figures.append(names["segmentation_lab"])
        return figures[-1]

    yield run
    for figure in figures:
        figure.close()


def scores(text):
    return [float(number) for number in re.findall(r"(?:yours|reference) (-?\d+\.\d+)", text)]


def saved(pixels, kind="PNG"):
    file = io.BytesIO()
    Image.fromarray(np.rint(255 * pixels).astype(np.uint8)).save(file, kind)
    return file.getvalue()


def upload(figure, name, content):
    figure.controls["file"].value = [uploaded(name, content)]
    return figure._readout


@each(*RIGHT.items(), ("colour_log_density", by_cholesky))
def test_a_right_answer_is_accepted(row):
    assert_accepted(*row)


def without_the_root(X, mean, covariance):
    return log_density(X, mean, covariance) + log_density(mean, mean, covariance)


def with_the_loops_score(photo, X, centres, steps, log_density, e_step, m_step):
    parameters = segment(photo, X, centres, 0, log_density, e_step, m_step)[2:]
    for _ in range(steps):
        r, score = e_step(X, *parameters, log_density)
        parameters = m_step(X, r)
    labels = e_step(np.vstack(photo), *parameters, log_density)[0].argmax(axis=1)
    return labels.reshape(photo.shape[:2]), score, *parameters


@each(
    ("colour_log_density", lambda X, m, S: log_density(X, m, S + 1e-6 * np.eye(3))),
    ("colour_log_density", lambda *case: np.log(np.exp(log_density(*case)) + 1e-300)),
    ("colour_log_density", lambda *case: log_density(*case)[:, None], "shape"),
    ("colour_e_step", lambda X, w, m, S, f: e_step(X, w, m, S, lambda *c: f(*c).clip(-700))),
    ("colour_e_step", lambda X, w, m, S, f: e_step(X, w, m, S[[0] * len(S)], f)),
    ("colour_m_step", lambda X, r: m_step(X, np.eye(r.shape[1])[r.argmax(axis=1)] + 1e-9)),
    ("colour_m_step", lambda X, r: m_step(X, r, bias=False), "bias=True"),
    ("colour_log_density", without_the_root, "square root"),
    ("segment_photograph", lambda p, X, c, steps, *f: segment(p, X, c, 30, *f), "always run 30"),
    ("segment_photograph", with_the_loops_score, "left over from the loop"),
)
def test_a_shortcut_is_refused(row):
    assert_refused(*row)


def test_every_case_has_a_finite_answer():
    for exercise in lab.LAB:
        for case in exercise.cases():
            assert all(np.isfinite(part).all() for part in exercise.solution(*case))


def test_without_the_floor_the_steps_are_the_packages():
    X, weights, means, covariances, _ = lab.LAB[1].cases()[0]
    r, log_p = gm.e_step(X, lk.GaussianMixture(weights, means, covariances))
    found, score = lab.colour_e_step(X, weights, means, covariances, lab.colour_log_density)
    assert (found, score) == (pytest.approx(r), pytest.approx(log_p.mean()))
    floor, levels = says("Use `1e-5` for") + says("about one level in 255")
    assert lab.colour_m_step(X, r)[2] - floor * np.eye(3) == pytest.approx(gm.m_step(X, r)[2])
    assert round(levels * np.sqrt(floor)) == 1


def test_the_shapes_in_the_text():
    X, weights, means, covariances, _ = lab.LAB[1].cases()[0]
    table = says("| Shape | (n, 3) | (n, K) | (K,) | (K, 3) | (K, 3, 3) |")
    assert table == [*X.shape[1:], *means.shape[1:], *covariances.shape[1:]]
    _, mean, covariance = lab.LAB[0].cases()[0]
    assert says("shape (3,) and `covariance` has shape (3, 3)") == [*mean.shape, *covariance.shape]
    photo, _, centres = gm.lab_input("camera", len(weights))
    assert says("(height, width, 3)") + says("of shape (K, 3)") == [
        photo.shape[2],
        centres.shape[1],
    ]


def test_right_functions_score_as_the_reference_does(figure_with):
    figure = figure_with(RIGHT)
    texts = [readout(figure, preset) for preset in (None, "Three segments", "Grey picture")]
    assert all(text.endswith("All your functions are correct.") for text in texts)
    yours, reference = np.transpose([scores(text) for text in texts])
    assert list(yours) == list(reference)
    assert says("scores 4.45 on the astronaut. With *Three segments*, it scores 3.25") == list(
        yours[:2]
    )
    assert yours[2] > yours[0] + 3
    assert says("for 30 iterations") == [photographs.LAB_STEPS]


def test_the_cell_in_the_text_gives_the_figures_score(tmp_path, monkeypatch, figure_with):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_photo.jpg").write_bytes(content := saved(lk.data.image("chelsea"), "JPEG"))
    text = "\n".join(cell.source for cell in cells_of(NOTEBOOKS[3], "markdown"))
    names = {"gm": gm, **RIGHT}
    exec(re.search(r"(?s)```python\n(.*?)```", text)[1], names)
    painted = lk.data.image(tmp_path / "my_segments.png")
    assert painted == pytest.approx(names["means"][names["segments"]], abs=1 / 255)
    assert says('"my_photo.jpg", k=6') == [len(names["centres"])]
    assert says("centres, 30, *functions") == [photographs.LAB_STEPS]
    assert scores(upload(figure_with({}), "mine.jpg", content)) == [round(names["score"], 2)]


@pytest.mark.parametrize("image", ["astronaut", "coffee", "chelsea", "camera"])
def test_the_bundled_photographs_are_large(image):
    assert min(gm.lab_input(image, 2)[0].shape[:2]) >= 300


def test_a_missing_function_is_named(figure_with):
    text = readout(figure_with({n: f for n, f in RIGHT.items() if n != "colour_m_step"}))
    assert "Still to write: colour_m_step." in text
    assert len(scores(text)) == 1


@pytest.mark.parametrize("exercise", lab.LAB, ids=NAMES)
def test_each_listed_mistake_is_explained_in_the_figure(exercise, figure_with, monkeypatch):
    small = gm.lab_input("astronaut", 3)[0][::8, ::8]
    X = small.reshape(-1, 3)[::3]
    monkeypatch.setattr(gm, "lab_input", lambda *_: (small, X, lk.kmeans(X, 3, rng=0).centres))
    solutions = {each.name: each.solution for each in lab.LAB}
    for explanation, mistake in exercise.mistakes.items():
        text = readout(figure_with(solutions | {exercise.name: mistake}))
        assert f"{exercise.name}: {explanation}" in text
        assert "nan" not in text.split()


def test_diagonal_covariances_give_their_own_picture_and_a_lower_score(figure_with):
    def diagonal(X, r):
        weights, means, covariances = m_step(X, r)
        return weights, means, covariances * np.eye(3)

    wrong, right = figure_with(RIGHT | {"colour_m_step": diagonal}), figure_with(RIGHT)
    yours, reference = scores(readout(wrong))
    assert yours < reference - 0.5
    assert wrong.frame() != right.frame()


@pytest.mark.parametrize(
    ("change", "is_drawn"),
    [
        (lambda labels, *rest: (labels.T, *rest), True),
        (lambda labels, *rest: (labels + 1, *rest), True),
        (lambda labels, *rest: (labels * np.nan, *rest), True),
        (lambda labels, s, w, m, c: (labels, s, w, m * np.nan, c), True),
        (lambda labels, s, w, m, c: (labels, s, w, m * 255, c), True),
        (lambda labels, s, w, m, c: (labels, s, w, m.T, c[0]), True),
        (lambda labels, *rest: (labels.ravel(), *rest), False),
        (lambda labels, *rest: labels, False),
    ],
)
def test_a_result_of_the_wrong_form_gives_no_traceback(change, is_drawn, figure_with):
    def wrong(photo, X, centres, steps, *functions):
        return change(*segment(photo, X, centres, min(steps, 3), *functions))

    text = readout(figure_with(RIGHT | {"segment_photograph": wrong}))
    assert "segment_photograph: " in text
    assert ("L per pixel: yours" in text) == is_drawn


def square_density(X, mean, covariance):
    squared = np.diag((X - mean) @ np.linalg.inv(covariance) @ (X - mean).T)
    return log_density(mean, mean, covariance) - squared / 2


def square_m_step(X, r):
    weights, _, covariances = m_step(X, r)
    means = [(np.diag(column) @ X).sum(axis=0) / column.sum() for column in r.T]
    return weights, np.array(means), covariances


def square_e_step(X, *rest):
    r, score = e_step(X, *rest)
    return r, np.mean(np.full(len(X), score) + np.zeros((len(X), 1)))


def square_segment(photo, X, *rest):
    cdist(X, X)
    return segment(photo, X, *rest)


@each(*zip(NAMES, [square_density, square_e_step, square_m_step, square_segment], strict=True))
def test_an_n_by_n_array_is_refused_before_it_fills_the_memory(row, figure_with):
    name, function = row

    def guarded(X, *rest):
        assert X.size < 6000
        return function(X, *rest)

    text = readout(figure_with(RIGHT | {name: guarded}))
    assert f"{name} builds an array of shape (n, n)" in text
    assert not tracemalloc.is_tracing()


def hard_photographs():
    cat = lk.data.image("chelsea")
    black, disc = cat.copy(), np.hypot(*np.ogrid[-150:150, -225:226]) < 140
    black[:30] = 0
    return {
        "a tenth black": black,
        "overexposed": (2 * cat).clip(0, 1),
        "grey as RGB": np.dstack([cat[..., 1]] * 3),
        "transparent": np.dstack([cat, disc]),
        "two channels": cat * [1, 1, 0],
    }


@pytest.mark.parametrize("kind", hard_photographs())
def test_a_hard_photograph_is_segmented(kind, figure_with):
    content = saved(hard_photographs()[kind])
    text = upload(figure_with(RIGHT), "mine.png", content)
    yours, reference = scores(text)
    assert yours == reference > 3
    assert text.endswith("All your functions are correct.")

    photo, sample, centres = gm.lab_input(io.BytesIO(content), 4)
    labels = gm.segment_and_score(*RIGHT.values(), photo, sample, centres).labels
    r = gm.fit_colours(sample, 4, True, 0).params.responsibilities(sample)
    for found in (labels.astype(int).ravel(), r.argmax(axis=1)):
        assert np.sort(np.bincount(found))[-3] > 0.03 * len(found)


def test_twelve_megapixels_are_reduced(figure_with):
    file = io.BytesIO()
    coffee = Image.fromarray((255 * lk.data.image("coffee")).astype(np.uint8))
    coffee.resize((4032, 3024)).save(file, "JPEG")
    height, width, _ = gm.lab_input(file, 2)[0].shape
    assert min(height, width) >= 300
    assert height * width == pytest.approx(float(*says("about 140,000 pixels")), rel=0.01)
    yours, reference = scores(upload(figure_with(RIGHT), "phone.jpg", file.getvalue()))
    assert yours == reference


@pytest.mark.parametrize("name", ["segmentation", "segmentation_lab"])
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (saved(np.full((40, 50, 3), 0.3)), "one flat colour.*Choose another"),
        (saved(np.eye(40)), "only 2 colours.*Lower K"),
        (b"no picture", ""),
    ],
    ids=["flat", "two colours", "text"],
)
def test_an_unusable_picture_gets_its_name_the_cause_and_the_cure(name, content, words):
    figure = lecture(3)[name]
    try:
        assert re.search(f"mine.png: .*{words}", upload(figure, "mine.png", content))
    finally:
        figure.apply_preset(None)


def test_a_grey_picture_needs_the_prior():
    with pytest.raises(ValueError, match="Switch the prior on"):
        gm.fit_colours(gm.photo_and_sample("camera", 3)[1], 3, False, 0)
