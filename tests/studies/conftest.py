import pytest

from fer.workspace import project


@pytest.fixture
def new_workspace(tmp_path, monkeypatch):
    """A new workspace, in which nothing has run, as the working folder."""
    project.create(tmp_path / "new")
    monkeypatch.chdir(tmp_path / "new")
