"""Files are written whole, and a file in use is refused by its own name."""

import os
from pathlib import Path

import pytest

from pyod_granular.utils.files import replacing, require_writable


def deny(*_, **__):
    raise PermissionError(13, "Permission denied")


def test_a_draft_stands_beside_its_target_and_gets_the_usual_permissions(tmp_path):
    (usual := tmp_path / "usual").touch()
    with replacing(tmp_path / "new.csv") as draft:
        assert (draft.parent, draft.suffix) == (tmp_path, ".csv")
    assert (tmp_path / "new.csv").stat().st_mode == usual.stat().st_mode


def test_a_file_in_use_is_refused_before_any_work(tmp_path, monkeypatch):
    (path := tmp_path / "report.xlsx").touch()
    monkeypatch.setattr(Path, "open", deny)
    with pytest.raises(ValueError, match=r"report\.xlsx: .* Excel"):
        require_writable(path)


def test_a_file_that_is_opened_meanwhile(tmp_path, monkeypatch):
    (path := tmp_path / "report.xlsx").write_text("old")
    monkeypatch.setattr(os, "replace", deny)
    with pytest.raises(ValueError, match=r"replace \S*report\.xlsx"), replacing(path) as draft:
        draft.write_text("new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
