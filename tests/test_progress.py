import pytest
from rich.console import Console

from viraal_pipeline.basics import progress


@pytest.fixture
def logged_lines(monkeypatch, caplog):
    def lines(seconds=3600):
        now = 0
        monkeypatch.setattr(progress, "monotonic", lambda: now)
        with caplog.at_level("INFO", "viraal_pipeline"), progress.progress_bar("Work") as report:
            for now in range(seconds):
                report(max(0, now - 20) / 3600)
        return caplog.messages

    return lines


def test_a_file_gets_a_line_soon_and_then_now_and_again(logged_lines):
    lines = logged_lines()

    assert 10 < len(lines) < 20
    assert lines[0] == "Work: 0%"
    assert lines[-1] == "Work: 96%, about 0:02:21 left"


def test_short_work_gets_no_line(logged_lines):
    assert not logged_lines(seconds=5)


def test_a_terminal_gets_the_bar_alone(logged_lines, monkeypatch):
    monkeypatch.setattr("rich.progress.get_console", lambda: Console(force_interactive=True))

    assert not logged_lines()
