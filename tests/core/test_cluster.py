import platform
import subprocess
import sys

import pytest

from models.racing import QUICK, Threads, rings
from tabscout.core import cluster
from tabscout.core.workers import WorkersError
from tabscout.workflows.comparing.compare import compare

distributed = pytest.importorskip("distributed")


@pytest.fixture
def scheduler():
    """A real one, on loopback only, with no dashboard."""
    where = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_port": 0, "dashboard_address": None}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, scheduler_kwargs=quiet, **where) as local:
        yield local.scheduler_address


def start_worker(address, folder):
    options = "--host 127.0.0.1 --dashboard-address 127.0.0.1:0 --no-dashboard --no-nanny --nthreads 1"
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *options.split()]
    return subprocess.Popen([*command, "--local-directory", folder], cwd=folder, stderr=subprocess.DEVNULL)


def test_results_equal_a_local_run_although_a_worker_is_killed(scheduler, tmp_path):
    workers = [start_worker(scheduler, tmp_path) for _ in range(2)]

    def kill_one(step):
        if step.unit == "fits" and step.done >= 5:
            workers[0].kill()

    try:
        with distributed.Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        remote = compare(rings(400), True, models=QUICK, cluster=scheduler, progress=kill_one)
        assert workers[0].wait(30) < 0
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
    local = compare(rings(400), True, models=QUICK, cluster=Threads())
    assert [(r.model, r.score, r.folds) for r in remote.results] == [
        (r.model, r.score, 5) for r in local.results
    ]


def test_a_cluster_without_workers_is_named(scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with pytest.raises(WorkersError, match="has no worker"):
        compare(rings(50), cluster=scheduler)


def test_a_worker_with_another_python_is_refused(scheduler, tmp_path, monkeypatch):
    worker = start_worker(scheduler, tmp_path)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 120)
    monkeypatch.setattr(platform, "python_version_tuple", lambda: ("3", "99", "0"))
    try:
        with pytest.raises(
            WorkersError, match=rf"has Python 3.{sys.version_info.minor},.* Install Python 3.99"
        ):
            compare(rings(50), cluster=scheduler)
    finally:
        worker.kill()
        worker.wait()
