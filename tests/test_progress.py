import logging

from lightdal import progress


def test_a_log_line_estimates_the_time_left_from_the_steps_after_the_first(monkeypatch, caplog):
    clock = iter([0, 60, 80, 100])  # The first step includes loading.
    monkeypatch.setattr(progress.time, "monotonic", lambda: next(clock))
    with caplog.at_level(logging.INFO), progress.progress("Tuning", 101) as advance:
        for steps in (1, 10, 70):
            advance(steps)
    monkeypatch.undo()
    assert caplog.messages == [
        "Tuning: 1 of 101",
        "Tuning: 11 of 101, about 3 minutes left",
        "Tuning: 81 of 101, about 10 seconds left",
    ]
