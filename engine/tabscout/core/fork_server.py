"""The process that imports scikit-learn once, and forks a worker whenever its parent asks for one.

A request is two sockets. The worker answers calls on the channel, and is killed when the lifeline closes.
multiprocessing's own fork server would run the user's script again, and does not start in a Textual app.
"""

import gc
import os
import pickle
import selectors
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module

from tabscout.core.fit_call import FitFailure
from tabscout.core.memory import limit_growth
from tabscout.core.sharing import unpickled

MAX_DESCRIPTORS = 253  # What one message can carry on Linux.


def serve(requests: socket.socket, preload: list[str]) -> None:
    gc.disable()  # Importing makes many objects and no garbage.
    for module in preload:
        with suppress(OSError):  # A fit that needs a missing system library will say so.
            import_module(module)
    gc.freeze()  # Or each worker's collector would write to the shared pages, and so copy them.
    gc.enable()
    selector = selectors.PollSelector()
    selector.register(requests, selectors.EVENT_READ)
    try:
        while True:
            for key, _ in selector.select():
                if key.fileobj is not requests:
                    _kill(selector.unregister(key.fd).data)
                    os.close(key.fd)
                    continue
                _, descriptors, *_ = socket.recv_fds(requests, 1, 2)
                if not descriptors:
                    return
                channel, lifeline = descriptors
                pid = _fork(channel, lifeline, inherited=[key.fd for key in selector.get_map().values()])
                selector.register(lifeline, selectors.EVENT_READ, pid)
    finally:
        for key in selector.get_map().values():
            if key.fileobj is not requests:
                _kill(key.data)


def _fork(channel: int, lifeline: int, inherited: list[int]) -> int:
    if pid := os.fork():
        os.close(channel)
        return pid
    try:
        os.setpgid(0, 0)  # So that the processes which an estimator starts are killed with it.
        for descriptor in inherited:
            os.close(descriptor)
        for descriptor in (channel, lifeline):
            os.set_inheritable(descriptor, False)
        threading.Thread(target=_exit_when_closed, args=(lifeline,), daemon=True).start()
        _answer_calls(socket.socket(fileno=channel))
    finally:
        os._exit(0)


def _kill(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    with suppress(OSError):  # It may not have made its group yet.
        os.killpg(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


def _exit_when_closed(lifeline: int) -> None:
    """End the worker even if the server is no longer there to kill it."""
    os.read(lifeline, 1)
    os._exit(0)


def _answer_calls(channel: socket.socket) -> None:
    calls = channel.makefile("rb")
    # The server may be much older than this worker, which must import what its parent would now.
    sys.path[:], environment, folder, max_bytes = pickle.load(calls)
    with suppress(OSError):
        os.chdir(folder)
    os.environ.update(environment)
    limit_growth(max_bytes)
    channel.sendall(pickle.dumps("ready"))
    while True:
        _, descriptors, *_ = socket.recv_fds(channel, 1, MAX_DESCRIPTORS)
        answer = _answer(pickle.load(calls), descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        channel.sendall(answer)


def _answer(message: bytes, descriptors: list[int]) -> bytes:
    try:
        return pickle.dumps(unpickled(message, descriptors)(), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        return pickle.dumps(FitFailure.of(error))


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
    os._exit(0)  # Unloading the libraries would take longer than all else.
