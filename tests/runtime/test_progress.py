import re

from fer.runtime import progress


def test_without_a_terminal_slow_work_logs_lines_and_quick_work_none(capsys, monkeypatch):
    list(progress.progress("abc", "quick"))
    monkeypatch.setattr(progress, "_QUIET_S", -1)
    assert list(progress.progress("abc", "[slow]")) == ["a", "b", "c"]
    said = capsys.readouterr().err
    assert "quick: " not in said
    assert re.search(r"\[slow\]: 1/3; .* left\n\[slow\]: 2/3; .* left\n\[slow\]: 3/3\n", said)
