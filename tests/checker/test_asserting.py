"""A bare `assert` shows the feedback, and every other test of truth is left alone.

The statements are compiled here, because pytest rewrites a test's own asserts.
"""

import pytest

import lecturekit as lk
from lecturekit.checker.asserting import WIDTH

MISTAKE = "You have squared the number, where the question asks you to add it to itself. " * 2


def double(x):
    return 2 * x


def square(x):
    return x * x


EXERCISE = lk.Exercise(solution=double, cases=[3], mistakes={MISTAKE: square})


def run(source):
    names = {"right": lk.check(EXERCISE, double), "wrong": lk.check(EXERCISE, square)}
    names["lab"] = lambda answer: lk.run_lab([EXERCISE], {"double": answer}, lambda f: f(1))
    exec(source, globals() | names)


@pytest.mark.parametrize(
    "source",
    [
        "assert lk.check(EXERCISE, square)",
        "assert right; assert wrong; after = 1",
        "assert right and wrong",
        "assert wrong and right",
        "for each in [right, wrong]:\n    assert each",
        "def test():\n    assert wrong\ntest()",
        "try:\n    assert wrong\nfinally:\n    pass",
        pytest.param("assert wrong and " + " and ".join(["right"] * 200), id="a long jump"),
        "assert lab(square)",
    ],
)
def test_a_bare_assert_names_the_mistake(source):
    with pytest.raises(AssertionError, match=MISTAKE.strip()) as caught:
        run(source)
    shown = caught.value._render_traceback_()
    assert " ".join(shown).split() == str(caught.value).split()
    assert max(map(len, shown)) <= WIDTH


@pytest.mark.parametrize(
    "source",
    [
        "assert right and lab(double)",
        "assert not wrong and not lab(square)",
        "assert wrong or right",
        "assert any([wrong, right]) and not all([right, wrong])",
        "assert bool(wrong) is False",
        "assert (0 if wrong else 1)",
        "assert (wrong or 5) == 5",
        "assert [each for each in (wrong, right) if each] == [right]",
        "if wrong:\n    assert False",
        "if not wrong:\n    assert right",
        "while wrong:\n    assert False",
    ],
)
def test_other_tests_of_truth_neither_raise_nor_print(source, capsys):
    run(source)
    assert capsys.readouterr() == ("", "")


def test_an_assert_keeps_a_message_of_its_own():
    with pytest.raises(AssertionError, match=r"^mine$"):
        run("assert wrong, 'mine'")
