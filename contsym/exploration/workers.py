"""Run jobs ahead on an executor. The explorer uses their results in its own, serial order."""

from collections.abc import Callable, Hashable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from typing import Any

from contsym.numerics import numerical_context


def _run_pickled(payload: bytes) -> bytes:
    import cloudpickle

    function, arguments = cloudpickle.loads(payload)
    with numerical_context():
        return cloudpickle.dumps(function(*arguments))


class Workers:
    """Jobs travel by cloudpickle, so that a cost defined in a closure works on any executor."""

    def __init__(self, executor: Executor | None) -> None:
        self.executor = executor
        self._futures: dict[Hashable, Future[bytes]] = {}

    def has(self, key: Hashable) -> bool:
        return key in self._futures

    def is_ready(self, key: Hashable) -> bool:
        return key in self._futures and self._futures[key].done()

    def submit(self, key: Hashable, function: Callable[..., Any], *arguments: Any) -> None:
        import cloudpickle

        if self.executor is not None and key not in self._futures:
            try:
                payload = cloudpickle.dumps((function, arguments))
                self._futures[key] = self.executor.submit(_run_pickled, payload)
            except BrokenExecutor:
                self.executor = None

    def result(self, key: Hashable, function: Callable[..., Any], *arguments: Any) -> Any:
        """The job's result: a worker's if it was submitted and survived, else computed here."""
        future = self._futures.pop(key, None)
        if future is not None:
            import cloudpickle

            try:
                return cloudpickle.loads(future.result())
            except (BrokenExecutor, CancelledError):
                pass
        return function(*arguments)

    def discard(self, key: Hashable) -> None:
        if future := self._futures.pop(key, None):
            future.cancel()

    def close(self) -> None:
        for key in list(self._futures):
            self.discard(key)
