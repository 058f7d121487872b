"""The threads of one fit, its progress, and its way of stopping."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import pairwise
from typing import Self, TypeVar

Item = TypeVar("Item")
Progress = Callable[[float], None]

CELLS_WORTH_SHARING = 1 << 17  # under this, waking a thread takes longer than the work


class WorkerPool:
    """The calling thread is member 0. Kernels return often, so that is where Ctrl-C is felt."""

    def __init__(
        self, n_threads: int = 1, progress: Progress | None = None, stop: threading.Event | None = None
    ) -> None:
        self.size = n_threads
        self._pool = ThreadPoolExecutor(n_threads - 1) if n_threads > 1 else None
        self._progress = progress
        self._span = (0.0, 1.0)
        self._stop = stop or threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown()

    def alone(self) -> "WorkerPool":
        """Return a silent pool of one, for a member's own task, that stops when this one does."""
        return WorkerPool(stop=self._stop)

    def for_turn(self, member: int, n_done: int, n_turns: int) -> "WorkerPool":
        """The same for one of a few long tasks. The calling thread's reports for them all."""
        pool = self.alone()
        if member == 0:
            n_running = min(self.size, n_turns - n_done)
            pool._progress = lambda done: self.report((n_done + done * n_running) / n_turns)
        return pool

    def for_cells(self, n_cells: int) -> "WorkerPool":
        """Return the pool for one pass over this many cells."""
        return self.alone() if self.size > 1 and n_cells < CELLS_WORTH_SHARING else self

    def share(self, items: Sequence[Item], work: Callable[[int, Item], object]) -> None:
        """Call work(member, item) for each item, on whichever member is free."""
        queue = iter(items)

        def serve(member: int) -> None:
            try:
                for item in queue:
                    self.check()
                    work(member, item)
            except BaseException:
                self._stop.set()
                raise

        members = range(1, min(self.size, len(items)))
        futures = [self._pool.submit(serve, member) for member in members] if self._pool else []
        try:
            serve(0)
            wait(futures)
        except CancelledError:
            if not futures:
                raise
        except BaseException:
            self._stop.set()
            raise
        for error in sorted((future.exception() for future in futures), key=_is_echo):
            if error:
                raise error
        self.check()

    def spans(self, count: int, most: int | None = None) -> list[tuple[int, int]]:
        """Cut range(count) into a span for each member, or into more so that none is longer than `most`."""
        n_spans = min(count, max(self.size, -(-count // (most or count))))
        return list(pairwise(count * k // n_spans for k in range(n_spans + 1)))

    def check(self) -> None:
        if self._stop.is_set():
            raise CancelledError

    def report(self, done: float) -> None:
        """Tell the user what part of the current stage is done."""
        if self._progress:
            start, end = self._span
            self._progress(start + (end - start) * min(done, 1.0))

    @contextmanager
    def stage(self, start: float, end: float) -> Iterator[None]:
        """Count the work inside as this part of the current stage."""
        outer = first, last = self._span
        self._span = (first + (last - first) * start, first + (last - first) * end)
        try:
            yield
            self.report(1.0)
        finally:
            self._span = outer


def _is_echo(error: BaseException | None) -> bool:
    """A member that was cancelled only echoes another's failure."""
    return isinstance(error, CancelledError)
