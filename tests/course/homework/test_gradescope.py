"""The zip, run by Otter alone, as Gradescope runs it."""

import io
import json
import subprocess
import sys
import tomllib
import zipfile

import yaml

from tests.course.homework.classroom import answer, early, moved_to_the_end, solved


def test_otter_alone_gives_the_marks_and_our_feedback(homework, handout, tmp_path):
    notebook = solved(handout, 1)
    answer("my_brightness", "return my_pixels.mean()")(notebook)
    early("import sys; sys.exit()")(notebook)
    moved_to_the_end(notebook)
    for part in ("source", "submission", "results"):
        (tmp_path / part).mkdir()
    with zipfile.ZipFile(homework / "autograder.zip") as archive:
        archive.extractall(tmp_path / "source")
    (tmp_path / "submission/mine.ipynb").write_text(json.dumps(notebook))
    (tmp_path / "submission_metadata.json").write_text("{}")
    script = (tmp_path / "source/run_otter.py").read_text().replace("/autograder", str(tmp_path))
    subprocess.run([sys.executable, "-c", script], check=True)

    results = json.loads((tmp_path / "results/results.json").read_text())
    assert [(test["name"], test["score"], test["max_score"]) for test in results["tests"]] == [
        ("noise_variance", 2, 2),
        ("posterior_mean", 3, 3),
        ("my_brightness", 0, 2),
    ]
    assert "ignores the prior" in results["tests"][2]["output"]
    assert "passed" not in results["output"] + results["tests"][2]["output"]
    assert {test["visibility"] for test in results["tests"]} == {"after_published"}


def test_it_carries_the_package_that_its_environment_installs(homework):
    archive = zipfile.ZipFile(homework / "autograder.zip")
    needs = yaml.safe_load(archive.read("environment.yml"))["dependencies"][-1]["pip"]
    (ours,) = [need for need in needs if need.startswith("lecturekit @")]
    package = zipfile.ZipFile(io.BytesIO(archive.read(ours.rpartition("/autograder/source/")[2])))
    project = tomllib.loads(package.read("pyproject.toml").decode())["project"]
    assert any(need.startswith("scipy") for need in project["dependencies"])
    assert {"lecturekit/__init__.pyi", "lecturekit/data/files/coins.png"} <= {*package.namelist()}
