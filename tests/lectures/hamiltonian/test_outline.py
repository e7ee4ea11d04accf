"""The outline of a cell: its model, the comparison of two samplers, uploads, and the lab."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import lecturekit as lk
from lecturekit.lectures import hamiltonian as hm
from lecturekit.lectures.hamiltonian import fitting
from lecturekit.lectures.hamiltonian.bands import band, coverage, smallest_ess
from lecturekit.lectures.hamiltonian.exercises import lab
from lecturekit.lectures.hamiltonian.outline import ANGLES, HIGHEST_FREQUENCY
from lecturekit.lectures.hamiltonian.pictures import HIDDEN_AROUND, MOST_PIXELS
from tests.lectures.quotes import Quotes
from tests.lectures.readouts import SEEDS, nearly_always
from tests.notebooks.running import NOTEBOOKS, cells_of, lecture, readout

says = Quotes(8)
SOLUTIONS = [exercise.solution for exercise in lab.EXERCISES]
HIDDEN = np.abs(ANGLES - HIDDEN_AROUND).argmin()


def as_file(pixels):
    file = io.BytesIO()
    Image.fromarray(np.uint8(255 * pixels)).save(file, "PNG")
    file.seek(0)
    return file


def lab_chain(image, seed, s=0.3, mass=True, functions=SOLUTIONS):
    cell = hm.specimen(image, seed).degraded(0.3, 60, seed)
    return cell, hm.sample_outline(*functions, cell, s, mass, seed)


def test_the_model_is_the_one_described():
    model = hm.specimen("cell").posterior()
    d = len(model.prior_sd)
    assert says("has 31 unknowns") == says("The 31 **Fourier**") == [d]
    assert says(r"to $15\varphi$") == [HIGHEST_FREQUENCY]
    assert says("up to 1,500 pixels") == [MOST_PIXELS] == [len(model.x)]
    theta = np.random.default_rng(0).normal(0, model.prior_sd / 3)
    assert lab.gradient_error(model.log_density, model.gradient, theta, 1e-5) < 1e-5
    arguments = model.x, model.B, model.D, model.b, model.sigma, model.prior_sd
    assert lab.outline_gradient(theta, *arguments) == pytest.approx(model.gradient(theta))


@pytest.mark.parametrize(("dark", "size"), [(False, 200), (True, 200), (True, 1400)])
def test_an_uploaded_ellipse_is_outlined_in_its_own_pixels(dark, size):
    rows, columns = np.indices((size, size)) / size
    inside = ((columns - 0.55) / 0.3) ** 2 + ((rows - 0.4) / 0.2) ** 2 < 1
    cell = hm.specimen(as_file(0.2 + 0.6 * (inside ^ dark)))
    exact = size / np.hypot(np.cos(ANGLES) / 0.3, np.sin(ANGLES) / 0.2)
    assert cell.scale * cell.radii(cell.known) == pytest.approx(exact, rel=0.06)


def test_the_search_for_the_mode_passes_a_local_one():
    rows, columns = np.mgrid[-150:150, -200:200]
    cell = hm.specimen(as_file((columns / 150) ** 2 + (rows / 50) ** 2 < 1))
    model = cell.degraded(0.3, 60, 0).posterior()
    from_the_truth = model.log_density(model.nearest_mode(cell.known))
    assert model.log_density(model.nearest_mode(0 * cell.known)) < from_the_truth - 5
    assert model.log_density(model.mode()) > from_the_truth - 1


def test_the_band_misses_a_long_object_where_it_is_hidden():
    rows, columns = np.indices((400, 400)) - 200
    cell, chain = lab_chain(as_file((columns / 170) ** 2 + (rows / 45) ** 2 < 1), 0)
    assert band(cell, chain.draws)[0, HIDDEN] > cell.radii(cell.known)[HIDDEN]


@pytest.mark.parametrize(("shape", "words"), [((50, 50), "flat grey"), ((3, 90), "90×3")])
def test_an_unusable_picture_is_refused(shape, words):
    with pytest.raises(ValueError, match=words):
        hm.specimen(as_file(np.full(shape, 0.5)))


@pytest.mark.parametrize("seed", range(3))
def test_nuts_beats_the_walk_at_equal_cost(seed):
    cell = hm.specimen("cell").degraded(0.5, 90, seed)
    tuned, plain = (hm.at_equal_cost(cell.posterior(), each, seed) for each in (True, False))
    assert tuned.walk[..., 0].size == pytest.approx(0.9 * tuned.evaluations, rel=0.01)
    assert smallest_ess(tuned.nuts) > 2 * smallest_ess(tuned.walk) > 4 * smallest_ess(plain.walk)
    error = np.hypot(lk.mcse(tuned.nuts), lk.mcse(tuned.walk))
    assert (abs(tuned.nuts.mean(axis=(0, 1)) - tuned.walk.mean(axis=(0, 1))) < 5 * error).all()
    widths = np.ptp(band(cell, tuned.nuts), axis=0)
    assert widths[HIDDEN] > 3 * np.median(widths)
    assert np.ptp(band(cell, plain.walk), axis=0)[HIDDEN] < widths[HIDDEN]
    low, _, high = band(cell, tuned.nuts)
    radii = cell.radii(tuned.nuts)
    assert says("contains 95% of the draws") == [np.mean((low <= radii) & (radii <= high))]


def test_the_labs_band_covers_the_truth_as_often_as_it_should():
    assert says("keeps 400 trajectories of 5 steps") == [fitting.LAB_DRAWS, fitting.LAB_STEPS]
    runs = [lab_chain(hm.SIMULATED, seed) for seed in SEEDS]
    shares = [coverage(cell, chain.draws) for cell, chain in runs]
    (wanted,) = says("covers about 95% of a simulated")
    assert np.mean(shares) == pytest.approx(
        float(wanted), abs=3 * np.std(shares) / np.sqrt(len(runs))
    )
    unit_mass = [lab_chain(hm.SIMULATED, seed, mass=False)[1] for seed in SEEDS]
    pairs = zip(runs, unit_mass, strict=True)
    assert nearly_always([smallest_ess(a.draws) > 3 * smallest_ess(b.draws) for (_, a), b in pairs])
    assert "passes, 0% accepted" in readout(lecture(8)["outline_a_cell"], "Steps too large")


def test_a_gradient_of_the_wrong_sign_fails_its_check_and_stops_the_chain():
    functions = [lambda *arguments: -lab.outline_gradient(*arguments), *SOLUTIONS[1:]]
    chain = lab_chain("cell", 0, functions=functions)[1]
    assert chain.gradient_error > 1
    assert chain.accepted < 0.05


def test_the_figure_runs_the_students_functions(monkeypatch):
    figure = lecture(8)["outline_a_cell"]
    for solution in SOLUTIONS:
        monkeypatch.setitem(lecture(8), solution.__name__, solution)
    reference, yours, message = readout(figure, seed=1).split("\n")
    assert yours.removeprefix("Yours: ") == reference.removeprefix("Reference: ")
    assert message == "All your functions are correct."


@pytest.mark.parametrize("exercise", lab.EXERCISES, ids=lambda exercise: exercise.name)
def test_every_known_mistake_is_named_beside_a_picture(exercise, monkeypatch):
    for solution in SOLUTIONS:
        monkeypatch.setitem(lecture(8), solution.__name__, solution)
    monkeypatch.setattr(fitting, "LAB_DRAWS", 20)
    for seed, (explanation, mistake) in enumerate(exercise.mistakes.items(), start=2):
        monkeypatch.setitem(lecture(8), exercise.name, mistake)
        assert explanation in readout(lecture(8)["outline_a_cell"], seed=seed)


def test_rounding_does_not_change_the_stored_text(monkeypatch):
    """Another processor rounds differently, and a long run of HMC amplifies that."""
    names = ["funnel", "cell_outline", "outline_a_cell"]
    before = [readout(lecture(8)[name]) for name in names]
    specimen, plain_hmc = hm.specimen, hm.plain_hmc

    def nudged(*arguments):
        cell = specimen(*arguments)
        return replace(cell, pixels=cell.pixels + 1e-13)

    monkeypatch.setattr(hm, "specimen", nudged)
    monkeypatch.setattr(hm, "plain_hmc", lambda model, x, *rest: plain_hmc(model, x + 1e-13, *rest))
    for name, text in zip(names, before, strict=True):
        (cell,) = [cell for cell in cells_of(NOTEBOOKS[8], "code") if f"def {name}(" in cell.source]
        again = {"np": np, "lk": lk, "hm": hm}
        exec(cell.source, again)
        assert readout(again[name]) == text
        again[name].close()
