"""When run.py installs, with pip and venv replaced by stand-ins."""

import pytest

import run


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Calls `run.install` on an empty project, and returns the steps that it took."""
    for name in ("requirements.txt", "pyproject.toml"):
        (tmp_path / name).write_text("first")
    monkeypatch.setattr(run, "ROOT", tmp_path)
    monkeypatch.setattr(run, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(run, "PYTHON", tmp_path / ".venv/python")

    def install(pip_fails=False):
        steps = []

        def create(folder, **_):
            steps.append("venv")
            folder.mkdir(exist_ok=True)
            run.PYTHON.touch()

        def pip(*_):
            steps.append("pip")
            if pip_fails:
                raise SystemExit(1)

        monkeypatch.setattr(run.venv, "create", create)
        monkeypatch.setattr(run, "run", pip)
        run.install()
        return steps

    return install


def test_installs_once_and_again_when_the_pins_change(install, tmp_path):
    assert install() == ["venv", "pip"]
    assert install() == []
    (tmp_path / "requirements.txt").write_text("second")
    assert install() == ["pip"]
    assert install() == []


def test_starts_afresh_after_a_failed_install_or_the_loss_of_python(install):
    with pytest.raises(SystemExit):
        install(pip_fails=True)
    assert install() == ["venv", "pip"]
    run.PYTHON.unlink()
    assert install() == ["venv", "pip"]
