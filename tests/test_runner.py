"""The runner: layout, failures, resuming, processes and a Dask cluster."""

import contextvars
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
import soundfile
import threadpoolctl

import talkspurt
from talkspurt import TalkspurtError
from talkspurt.batch import pools
from talkspurt.support import cores
from tests.material import RATE

MANY = 40


def write(folder, speech, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, speech, RATE)


def results(folder):
    return {path.relative_to(folder).as_posix(): path.stat().st_mtime_ns for path in folder.rglob("*.json")}


@pytest.fixture(scope="module")
def many(tmp_path_factory, speech):
    folder = tmp_path_factory.mktemp("many")
    write(folder, np.tile(speech, 4), "0.wav")
    for number in range(1, MANY):
        os.link(folder / "0.wav", folder / f"{number}.wav")
    return folder


@pytest.fixture
def unending(many, tmp_path):
    """The same files and a pipe, at which a run waits last of all. So it is still going when the test is ready."""
    folder = shutil.copytree(many, tmp_path / "in", copy_function=os.link)
    os.mkfifo(folder / "pipe.wav")
    return folder


def wait_for_results(process, folder, count):
    while len(results(folder)) < count:
        assert process.poll() is None
        time.sleep(0.005)


def test_the_layout_is_mirrored_and_failures_come_last(command, speech, tmp_path):
    write(
        tmp_path, speech, "in/a/x.wav", "in/a/x.flac", "in/a/deep/x.wav", "in/b/x.wav", "in/b/.hidden.wav", "in/c/y.wav"
    )
    (tmp_path / "in/a/broken.mp3").write_text("?")
    (tmp_path / "in/a/deep/loop").symlink_to("..")
    run = command("detect", "in/a", "in/b", "in/c/y.wav", "in/b/x.wav", "in/absent.wav", "-o", "out")
    assert sorted(results(tmp_path / "out")) == [
        "a/deep/x.json",
        "a/x.flac.json",
        "a/x.wav.json",
        "b/x.json",
        "c/y.json",
    ]
    summary, *failures = run.stderr.splitlines()
    assert (run.returncode, summary) == (1, "5 results written to out, 2 failed:")
    assert [line.split(":")[1].strip() for line in failures] == ["in/a/broken.mp3", "in/absent.wav"]
    assert json.loads(command("score", "out", "out", "--format", "json").stdout)["recordings"].keys() >= {
        "a/deep/x",
        "b/x",
    }


def test_a_rerun_does_only_what_has_changed(speech, tmp_path):
    write(tmp_path / "in", speech, "a.wav", "b.wav", "c.wav")
    write(tmp_path, np.random.default_rng(0).random(RATE) - 0.5, "noise.wav")

    def written(**options):
        return [path.stem for path in talkspurt.detect_files(tmp_path / "in", tmp_path / "out", **options).written]

    assert (written(), written(), written(threads=2, jobs=1)) == (["a", "b", "c"], [], [])
    (tmp_path / "out/a.json").write_text("corrected by hand")
    (tmp_path / "out/b.json").unlink()
    write(tmp_path / "in", speech[:RATE], "c.wav")
    assert written() == ["b", "c"]
    with pytest.raises(TalkspurtError, match=r"a\.json: was changed.*--overwrite"):
        written(pad=0.1)
    assert (tmp_path / "out/a.json").read_text() == "corrected by hand"
    assert written(overwrite=True) == ["a"]
    for options in ({"pad": 0.1}, {}, {"format": "csv"}, {"method": "cnsc", "noise": tmp_path / "noise.wav"}):
        assert (len(written(**options)), written(**options)) == (3, [])
    write(tmp_path, np.random.default_rng(1).random(RATE) - 0.5, "noise.wav")
    assert len(written(method="cnsc", noise=tmp_path / "noise.wav")) == 3
    for record in tmp_path.glob("out/.talkspurt/*"):
        record.write_bytes(record.read_bytes()[:-5])
    assert len(written(method="cnsc", noise=tmp_path / "noise.wav")) == 3


@pytest.mark.parametrize("options", [{"jobs": 0}, {"threshold": 3}, {"method": "magic"}, {"format": "pdf"}])
def test_bad_options_stop_the_job_at_once(many, tmp_path, options):
    with pytest.raises(TalkspurtError, match=next(iter(options))):
        talkspurt.detect_files(many, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_rerun_after_a_kill_skips_what_was_finished(unending, command, tmp_path, number):
    call = [sys.executable, "-m", "talkspurt", "detect", unending, "-o", tmp_path / "out", "--jobs", "2"]
    with subprocess.Popen(call, stderr=subprocess.PIPE) as process:
        wait_for_results(process, tmp_path / "out", 5)
        process.send_signal(number)
        assert b"Traceback" not in process.stderr.read()  # which ends once the workers have gone too
    finished = results(tmp_path / "out")
    (unending / "pipe.wav").unlink()
    skipped = re.search(r"(\d+) finished earlier", command("detect", unending, "-o", "out", "--jobs", 2).stderr)
    # Each of the two workers may have been killed between writing a result and noting that it had finished.
    assert len(finished) - 2 <= int(skipped[1]) == len(results(tmp_path / "out").items() & finished.items())
    assert {len(talkspurt.read(path).segments) for path in tmp_path.glob("out/*.json")} == {
        len(talkspurt.detect(unending / "0.wav").segments)
    }
    assert len(results(tmp_path / "out")) == MANY


@pytest.mark.skipif(cores.usable_cores(None) < 2, reason="one core needs no other process")
def test_a_command_survives_a_file_that_kills_its_process(many, tmp_path):
    code = (
        "import os, talkspurt.__main__ as command; os.environ['OPENBLAS_NUM_THREADS'] = '1'\n"
        "from talkspurt.jobs import detect\n"
        "class Deadly(detect._Detect):\n"
        "    def run(self, work, *rest): os._exit(3) if work.task.name == '11' else super().run(work, *rest)\n"
        "detect._Detect = Deadly; command.main()"
    )
    call = [sys.executable, "-c", code, "detect", *many.glob("1?.wav"), "-o", tmp_path / "out", "--jobs", "2"]
    run = subprocess.run(call, capture_output=True, text=True)
    assert (run.returncode, len(results(tmp_path / "out"))) == (1, 9)
    assert run.stderr.splitlines()[-1].endswith("11.wav: the process that read it died")


def test_a_crash_costs_only_its_own_file():
    def work(batch):
        return os._exit(3) if 5 in batch else sum(batch)

    done = list(pools.run_batches(partial(pools.local_pool, 2), work, [[k, k + 1] for k in range(0, 12, 2)]))
    assert [batch for batch, result in done if result is None] == [[5]]
    assert sum(result or 0 for _, result in done) == sum(range(12)) - 5


def test_a_cluster_survives_the_loss_of_a_worker(unending, tmp_path):
    from distributed import Client, Scheduler, SpecCluster

    scheduler = {"cls": Scheduler, "options": {"host": "127.0.0.1", "port": 0, "dashboard_address": "127.0.0.1:0"}}
    with SpecCluster(scheduler=scheduler) as cluster, Client(cluster, timeout=300) as client:
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--no-nanny"]
        worker += ["--nthreads", "1", "--host", "127.0.0.1", "--no-dashboard"]
        workers = [subprocess.Popen(worker, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=300)
            call = [sys.executable, "-m", "talkspurt", "detect", "in", "-o", "out"]
            call += ["--scheduler", cluster.scheduler_address]
            with subprocess.Popen(call, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as job:
                wait_for_results(job, tmp_path / "out", 5)
                workers[0].kill()
                while job.poll() is None:
                    with suppress(OSError):  # which ends the pipe, once a worker has opened it
                        os.close(os.open(unending / "pipe.wav", os.O_WRONLY | os.O_NONBLOCK))
                    time.sleep(0.05)
                messages = job.stderr.read()
        finally:
            for each in workers:
                each.kill()
                each.wait()
    assert (job.returncode, len(results(tmp_path / "out"))) == (1, MANY)
    assert messages.startswith(f"{MANY} results written to out, 1 failed:")
    assert talkspurt.read(tmp_path / "out/7.json").tracks[0].file == "in/7.wav"


def test_a_scheduler_without_talkspurt_is_one_line(command, speech, tmp_path):
    write(tmp_path, speech, "in/a.wav")
    code = (
        "import sys; sys.modules['talkspurt'] = None; from distributed import LocalCluster; "
        "cluster = LocalCluster(n_workers=1, processes=False, protocol='tcp', host='127.0.0.1', "
        "dashboard_address='127.0.0.1:0'); print(cluster.scheduler_address, flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", code], text=True, **pipes) as cluster:
        run = command("detect", "in", "-o", "out", "--scheduler", cluster.stdout.readline().strip())
        cluster.kill()
    assert (run.returncode, run.stderr.count("\n"), "need talkspurt installed" in run.stderr) == (1, 1, True)


def test_blas_gets_its_threads_back_after_calls_from_several_threads():
    def threads():
        return {each["num_threads"] for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas"}

    first, second = contextvars.Context(), contextvars.Context()  # as each thread has its own
    one, other = cores.using_cores(1), cores.using_cores(1)
    with threadpoolctl.threadpool_limits(2, "blas"):
        first.run(one.__enter__)
        second.run(other.__enter__)
        first.run(one.__exit__, None, None, None)
        assert 1 in threads()
        second.run(other.__exit__, None, None, None)
        assert threads() == {2}


def test_a_containers_quota_limits_the_cores(monkeypatch):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda _: 1)
    assert cores.usable_cores(None) == cores.usable_cores(8) == 1
