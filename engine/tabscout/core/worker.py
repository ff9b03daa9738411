"""The process behind `jobs.Workers`: it answers calls from its standard input, and ends when that closes."""

import importlib
import os
import pickle
import sys
import threading
from queue import SimpleQueue

import cloudpickle


def listen(calls: SimpleQueue[bytes]) -> None:
    try:
        while True:
            calls.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)  # The parent is gone, so a fit in progress is of no use.


def serve(preload: list[str]) -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # An estimator that prints must not corrupt the answers.
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=listen, args=(calls,), daemon=True).start()
    for module in preload:
        importlib.import_module(module)
    pickle.dump(True, answers)
    answers.flush()
    while True:
        try:
            function, args, kwargs = pickle.loads(calls.get())
            answer = cloudpickle.dumps((False, function(*args, **kwargs)))
        except Exception as error:
            answer = cloudpickle.dumps((True, error))
        answers.write(answer)
        answers.flush()


if __name__ == "__main__":
    serve(sys.argv[1:])
