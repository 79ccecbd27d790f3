"""Runs jobs in worker processes.

The standard pools do not fit: when a worker is killed, one hangs and the other fails every job.
Here the job that it held fails alone, and a new worker takes its place.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


@dataclass(frozen=True)
class WorkerDied:
    exit_code: int | None


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_in_workers(
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int
) -> Generator[tuple[Job, Result | WorkerDied], None, None]:
    """Starts jobs in order and yields them as they finish. Closing this stops every worker."""
    waiting = deque(jobs)
    processes: dict[Any, BaseProcess] = {}
    busy: dict[Any, Job] = {}

    def assign(pipe: Any) -> None:
        busy[pipe] = waiting.popleft()
        with suppress(OSError):  # A dead worker is noticed when its answer is read.
            pipe.send(busy[pipe])

    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                pipe, process = _start(work)
                processes[pipe] = process
                assign(pipe)
            ready: list[Any] = wait(list(busy))
            for pipe in ready:
                job = busy.pop(pipe)
                try:
                    result = pipe.recv()
                except (EOFError, OSError):
                    processes[pipe].join()
                    result = WorkerDied(processes[pipe].exitcode)
                else:
                    if waiting:
                        assign(pipe)
                yield job, result
    finally:
        for process in processes.values():
            process.terminate()
        for pipe, process in processes.items():
            process.join()
            pipe.close()


def _start(work: Callable[[Job], Result]) -> tuple[Any, BaseProcess]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(work, theirs), daemon=True)
    with theirs, _interrupts_ignored():
        process.start()
    return ours, process


@contextmanager
def _interrupts_ignored() -> Iterator[None]:
    """A child inherits this, so Ctrl-C cannot make it print a traceback while it starts up."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _serve(work: Callable[[Job], Result], pipe: Connection) -> None:
    # Ctrl-C is for the parent, which then stops us. If the parent dies, the pipe closes.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(work(pipe.recv()))
