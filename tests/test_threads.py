"""Sharing work between threads changes neither its results nor how it fails."""

import signal
import threading

import pytest

from evalreport import threads

PATIENCE = 60


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(threads, "_cores", lambda: 2)
    before = threading.active_count()
    with threads.for_rows(threads.FEWEST_ROWS):
        yield
    assert threading.active_count() == before


def test_nested_work_keeps_its_order():
    found = threads.each(lambda tens: threads.each(lambda ones: tens + ones, range(10)), range(0, 100, 10))
    assert found == [list(range(tens, tens + 10)) for tens in range(0, 100, 10)]


def test_two_pieces_run_at_once_every_time():
    meeting = threading.Barrier(2, timeout=PATIENCE)
    for _ in range(3):
        assert sorted(threads.both(meeting.wait, meeting.wait)) == [0, 1]


def test_few_rows_start_no_thread():
    with threads.for_rows(threads.FEWEST_ROWS - 1):
        assert set(threads.each(lambda _: threading.active_count(), range(9))) == {threading.active_count()}


def test_the_first_item_to_fail_in_order_is_the_one_reported():
    second_failed = threading.Event()

    def first():
        second_failed.wait(PATIENCE)
        raise ValueError

    def second():
        second_failed.set()
        raise KeyError

    with pytest.raises(ValueError):  # noqa: PT011
        threads.both(first, second)


def test_ctrl_c_stops_the_other_thread_at_its_next_piece():
    meeting, done = threading.Barrier(2, timeout=PATIENCE), []

    def work():
        meeting.wait()
        if threading.current_thread() is threading.main_thread():
            signal.raise_signal(signal.SIGINT)
        threads.each(lambda piece: done.append(threading.Event().wait(0.01)), range(1000))

    with pytest.raises(KeyboardInterrupt):
        threads.both(work, work)
    assert len(done) < 1000


def test_a_value_that_two_threads_want_is_made_once():
    meeting, made = threading.Barrier(2, timeout=PATIENCE), []
    value = threads.once(lambda: made.append(threading.Event().wait(0.05)))

    def ask():
        meeting.wait()
        value()

    threads.both(ask, ask)
    assert len(made) == 1


def test_a_core_that_falls_idle_joins_work_that_has_begun():
    begun, meeting = threading.Event(), threading.Barrier(2, timeout=PATIENCE)

    def first():
        begun.set()
        return meeting.wait()

    _, places = threads.both(lambda: begun.wait(PATIENCE), lambda: threads.both(first, meeting.wait))
    assert sorted(places) == [0, 1]
