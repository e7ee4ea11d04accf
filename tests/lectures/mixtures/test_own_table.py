"""The figure that fits an uploaded table, used through its controls."""

import re

import numpy as np
import pandas as pd
import pytest

import lecturekit as lk
from lecturekit.course.checks.driving import choices, uploaded
from lecturekit.lectures.mixtures import tables
from tests.notebooks.running import lecture

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def figure():
    figure = lecture(3)["own_table"]
    yield figure
    figure.apply_preset(None)


@pytest.fixture
def cells():
    rng = np.random.default_rng(0)
    area = rng.normal(np.repeat([20, 50, 90], 30), 4).round(1)
    return pd.DataFrame(
        {
            "id": range(1, 91),
            "kind": "cell",
            "area": area,
            "width": rng.normal(5, 1, 90).round(2),
            "gain": 7,
            "depth": [np.nan] * 5 + list(rng.normal(size=85).round(2)),
        }
    )


def upload(figure, table, name="cells.csv"):
    content = table if isinstance(table, bytes) else table.to_csv(index=False).encode()
    figure.controls["file"].value = [uploaded(name, content)]
    return figure._readout


def choose(figure, **columns):
    for name, column in columns.items():
        figure.controls[name].value = column
    return figure._readout


def test_the_menus_offer_the_columns_and_the_readout_says_which_were_used(figure, cells):
    assert "cells.csv: columns 'area' and 'width', 90 of 90 rows." in upload(figure, cells)
    assert choices(figure.controls["x"]) == ["area", "width", "gain", "depth", "id"]
    text = choose(figure, y="depth")
    assert "columns 'area' and 'depth', 85 of 90 rows (5 incomplete)." in text
    X = cells[["area", "depth"]].dropna()
    fit = lk.fit_mixture(X, 3, prior=lk.MixturePrior.weak(X, 3), rng=0)
    assert float(re.search(r"L = (\S+),", text)[1]) == pytest.approx(fit.log_likelihood, abs=0.1)


def test_stepping_keeps_the_table_the_columns_and_k_and_ends_at_convergence(figure, cells):
    upload(figure, cells)
    end = choose(figure, k=4, x="width", y="area")
    start = choose(figure, step=0)
    assert all("cells.csv: columns 'width' and 'area'" in text for text in (start, end))
    X = cells[["width", "area"]]
    fit = lk.fit_mixture(X, 4, prior=lk.MixturePrior.weak(X, 4), tol=1e-8, rng=0)
    assert re.search(rf"Step 0 of \d+: L = {fit.history[0].log_density(X).sum():.1f}", start)
    score = float(re.search(r"Converged at step \d+: L = (\S+),", end)[1])
    assert score == pytest.approx(fit.log_likelihood, abs=0.2)
    assert choose(figure, step=figure.controls["step"].max) == end


def test_start_and_converged_keep_the_table_the_columns_and_k(figure, cells):
    upload(figure, cells)
    end = choose(figure, k=4, x="width", y="area")
    figure.apply_preset("Start")
    assert "Step 0 of" in figure._readout
    figure.apply_preset("Converged")
    assert figure._readout == end


def test_a_fit_that_is_cut_short_says_so(figure, cells, monkeypatch):
    def cut_short(X, k, **options):
        return lk.fit_mixture(X, k, **options | {"max_iter": 60, "tol": 0})

    monkeypatch.setattr(tables, "fit_mixture", cut_short)
    assert "Not converged at step 60" in upload(figure, cells)


def test_one_column_alone(figure, cells):
    upload(figure, cells)
    assert "column 'area', 90 of 90 rows." in choose(figure, y="(none)")
    assert "column 'width', 90 of 90 rows." in upload(figure, cells[["width"]])


def test_a_constant_column_is_named_and_another_can_be_chosen(figure, cells):
    text = upload(figure, cells[["gain", "area", "width"]])
    assert re.search("cells.csv: column 'gain' is constant.*other columns", text)
    assert "columns 'width' and 'area'" in choose(figure, x="width")
    assert figure.error is None


def test_the_same_column_twice(figure, cells):
    upload(figure, cells)
    assert re.search("cells.csv: .*each column once", choose(figure, y="area"))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("empty.csv", b"", "is empty"),
        ("words.csv", b"a,b\nred,dog\nblue,cat\n", "no column of numbers. Keep units out"),
        ("few.csv", b"a,b\n1,5\n2,6\n1,5\n2,6\n", "Only 2 of them differ.*Lower K"),
        ("cut.xlsx", b"PK\x03\x04 cut off", "[Ss]ave"),
    ],
)
def test_a_bad_file_gets_its_name_the_cause_and_the_cure(figure, name, content, words):
    assert re.search(f"{name}: .*{words}", upload(figure, content, name))
    assert type(figure.error) is ValueError
