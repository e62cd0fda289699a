from threading import Event

import pytest

from talkspurt.support import cores, progress


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(cores, "usable_cores", lambda _: 2)
    with cores.using_cores(2):
        yield


def test_only_the_callers_thread_reports_progress(two_cores):
    reports = []
    with progress.listening(lambda *report: reports.append(report)):
        assert list(cores.mapped(lambda number: progress.report("Work", number, 3) or number, range(3))) == [0, 1, 2]
    assert not reports


def test_helpers_stop_when_the_caller_is_interrupted(two_cores):
    started = Event()

    def endless(_):
        started.set()
        while True:
            progress.report("Work", 0, 1)

    def items():
        yield 0
        started.wait()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(cores.mapped(endless, items()))
