import gc
import os
import pickle
from functools import partial

import numpy as np
import pytest

from tabscout.core.fit_call import FitCall
from tabscout.core.sharing import SharedFile, pickled
from tabscout.tasks.labeled_data import Feature, LabeledData
from tabscout.tasks.target import ClassTarget


def large(order="C"):
    X, y = np.random.default_rng(0).normal(size=(10_000, 40)), np.arange(10_000) % 2
    return LabeledData(np.asarray(X, order=order), y, (Feature("x"),) * 40, ClassTarget.of_codes(y))


@pytest.mark.parametrize("order", "CF")
def test_a_worker_reads_the_rows_of_a_view_that_were_not_sent(workers, order):
    data = large(order)
    for rows in (slice(None, None, 2), slice(5000, None)):
        call = FitCall(partial(getattr, data.view(rows), "X"), 60)
        assert len(pickled(call)[0]) < data.matrix.nbytes / 20
        assert np.array_equal(workers.submit(call).result(), data.matrix[rows])


def test_a_matrix_is_stored_once_without_a_name_and_goes_with_it():
    data = large()
    [first], [second] = pickled(data.view(slice(9)))[1], pickled(data)[1]
    descriptor = first.descriptor
    assert first is second and os.fstat(descriptor).st_nlink == 0
    del data, first, second
    gc.collect()
    with pytest.raises(OSError, match="Bad file descriptor"):
        os.fstat(descriptor)


def test_any_other_executor_is_sent_only_the_rows_of_the_view():
    data = large()
    message = pickle.dumps(data.view(slice(100)))
    assert len(message) < 50_000 and np.array_equal(pickle.loads(message).X, data.matrix[:100])


def test_a_worker_reads_a_shared_file(workers):
    file = SharedFile()
    file.append(np.arange(10, dtype=np.uint8))
    assert workers.submit(FitCall(partial(file.read, 2, 3), 60)).result() == bytes([2, 3, 4])
