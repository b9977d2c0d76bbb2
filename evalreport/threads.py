"""A second core for long work. NumPy lets go of the interpreter's lock, so threads suffice.

Threads share out whole pieces of work and never a sum, so that no result depends on their number or timing.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

MOST_THREADS = 2
"""Each holds arrays of its own as long as the rows, so more would buy their speed with memory."""
FEWEST_ROWS = 200_000

T = TypeVar("T")
U = TypeVar("U")
_UNMADE: Any = object()


class _Batch:
    """The pieces of work of one call of `each`."""

    def __init__(self, team: "_Team", work: Callable[[Any], Any], items: Iterable[Any]) -> None:
        self._team, self._work, self._context = team, work, copy_context()
        self.waiting = deque(enumerate(items))
        self.results: dict[int, Any] = {}
        self.errors: dict[int, BaseException] = {}
        self.helpers: list[threading.Thread] = []

    def work_on_next(self) -> bool:
        try:
            place, item = self.waiting.popleft()
        except IndexError:
            return False
        try:
            if self._team.interrupted:
                raise KeyboardInterrupt
            self.results[place] = self._work(item)
        except BaseException as error:
            self._team.interrupted |= isinstance(error, KeyboardInterrupt)
            self.errors[place] = error
            self.waiting.clear()
        return True

    def start_helper(self) -> None:
        def assist() -> None:
            while self.work_on_next() and not self._team.is_crowded:
                pass
            self._team.add(1)

        helper = threading.Thread(target=self._context.copy().run, args=(assist,))
        helper.start()
        self.helpers.append(helper)


class _Team:
    """How many more threads may work, the batches that could use one, and whether all must give up."""

    def __init__(self, idle: int) -> None:
        self._idle, self._lock = idle, threading.Lock()
        self._open: list[_Batch] = []
        self.interrupted = False

    @property
    def is_crowded(self) -> bool:
        return self._idle < 0

    def add(self, idle: int) -> None:
        """Count cores that fall idle, or are taken back, and put any that is free on the latest batch."""
        with self._lock:
            self._idle += idle
            for batch in reversed(self._open):
                if self._idle > 0 and batch.waiting:
                    self._idle -= 1
                    batch.start_helper()

    @contextmanager
    def sharing(self, batch: _Batch) -> Iterator[None]:
        with self._lock:
            self._open.append(batch)
        try:
            self.add(0)
            yield
        finally:
            with self._lock:
                self._open.remove(batch)


_TEAM: ContextVar[_Team | None] = ContextVar("team", default=None)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def for_rows(rows: int) -> Iterator[None]:
    """Let `each` use threads for a while, if so many rows repay them."""
    idle = min(_cores(), MOST_THREADS) - 1
    token = _TEAM.set(_Team(idle) if idle and rows >= FEWEST_ROWS else None)
    try:
        yield
    finally:
        _TEAM.reset(token)


def each(work: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """Give `[work(item) for item in items]`, or raise what that would. Calls may nest, and no thread outlives one."""
    team = _TEAM.get()
    if team is None:
        return [work(item) for item in items]
    items = list(items)
    if len(items) < 2:
        return list(map(work, items))
    batch = _Batch(team, work, items)
    try:
        with team.sharing(batch):
            while batch.work_on_next():
                pass
        _wait_for(batch.helpers)
    except BaseException:
        team.interrupted = True
        _wait_for(batch.helpers)
        raise
    if batch.errors:
        raise KeyboardInterrupt if team.interrupted else batch.errors[min(batch.errors)]
    return [batch.results[place] for place in range(len(items))]


def _wait_for(helpers: list[threading.Thread]) -> None:
    for helper in filter(threading.Thread.is_alive, helpers):
        with _core_lent():
            helper.join()


@contextmanager
def _core_lent() -> Iterator[None]:
    """Let another thread start while this one waits."""
    team = _TEAM.get() or _Team(0)
    team.add(1)
    try:
        yield
    finally:
        team.add(-1)


def both(first: Callable[[], T], second: Callable[[], U]) -> tuple[T, U]:
    """Call two functions, side by side if a core is free."""
    calls: list[Callable[[], Any]] = [first, second]
    one, other = each(lambda call: call(), calls)
    return one, other


def remembered(store: dict[Any, Any], key: Hashable, make: Callable[[], T]) -> T:
    """Make a value once. Any other thread that wants it meanwhile waits."""
    found: T = store.get(key, _UNMADE)
    if found is _UNMADE:
        lock = store.setdefault((remembered, key), threading.Lock())
        with _core_lent() if lock.locked() else nullcontext(), lock:
            if (found := store.get(key, _UNMADE)) is _UNMADE:
                found = store[key] = make()
    return found


def once(make: Callable[[], T]) -> Callable[[], T]:
    """Put off making a value until it is first asked for."""
    store: dict[Any, Any] = {}
    return lambda: remembered(store, None, make)
