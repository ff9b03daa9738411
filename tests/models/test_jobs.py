import os
import time
from functools import partial

import pytest

from tabscout.core.errors import Stopped
from tabscout.core.jobs import Limited, WorkerLost, Workers, run_calls


def test_a_call_that_fails_dies_or_hangs_costs_only_itself():
    with Workers(1) as workers:
        assert isinstance(workers.submit(int, "x").exception(), ValueError)
        assert "died" in str(workers.submit(os._exit, 1).exception())
        hung = workers.submit(Limited(partial(time.sleep, 600), 0.2)).exception()
        assert isinstance(hung, WorkerLost) and "no answer" in str(hung)
        assert workers.submit(print, "noise").result() is None
        assert workers.submit(pow, 2, 5).result() == 32


def test_stopping_leaves_no_process():
    def stop():
        raise Stopped

    with pytest.raises(Stopped), Workers(1) as workers:
        pid = workers.submit(os.getpid).result()
        list(run_calls(workers, [(0, partial(time.sleep, 600))], stop))
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
