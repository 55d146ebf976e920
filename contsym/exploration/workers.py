"""Run jobs ahead on an executor. The explorer uses their results in its own, serial order."""

import io
import pickle
import uuid
from collections.abc import Callable, Hashable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from functools import cached_property
from typing import Any

from contsym.numerics import numerical_context
from contsym.problems.base import Problem, ProblemChart

# So many jobs carry the problem with them: at first, and again after a worker lacked it.
_INTRODUCTIONS = 8
# In a worker, the problem of the latest run, with whatever it has compiled.
_known: dict[str, Problem] = {}


class Workers:
    """The problem travels by cloudpickle, so a cost defined in a closure works on any executor."""

    def __init__(self, problem: Problem, executor: Executor | None) -> None:
        self.problem, self.executor = problem, executor
        self._futures: dict[Hashable, Future[bytes | None]] = {}
        self._token, self._introductions = uuid.uuid4().hex, _INTRODUCTIONS

    @cached_property
    def _pickled_problem(self) -> bytes:
        import cloudpickle

        return cloudpickle.dumps(self.problem)

    def has(self, key: Hashable) -> bool:
        return key in self._futures

    @property
    def unfinished(self) -> int:
        return sum(not future.done() for future in self._futures.values())

    def submit(self, key: Hashable, function: Callable[..., Any], *arguments: Any) -> None:
        assert self.executor is not None
        problem = self._pickled_problem if self._introductions > 0 else None
        self._introductions -= 1
        try:
            job = _dumps((function, arguments))
            self._futures[key] = self.executor.submit(_run, self._token, problem, job)
        except BrokenExecutor:
            self.executor = None

    def result(self, key: Hashable) -> Any:
        """None if the job was never submitted or was lost: the caller then does it."""
        if key not in self._futures:
            return None
        try:
            answer = self._futures.pop(key).result()
        except (BrokenExecutor, CancelledError):
            return None
        if answer is None:
            self._introductions = _INTRODUCTIONS
        return answer and _loads(answer, self.problem)

    def discard(self, key: Hashable) -> None:
        if future := self._futures.pop(key, None):
            future.cancel()

    def close(self) -> None:
        for key in list(self._futures):
            self.discard(key)


def _run(token: str, pickled_problem: bytes | None, job: bytes) -> bytes | None:
    problem = _known.get(token)
    if problem is None:
        if pickled_problem is None:
            return None
        _known.clear()
        problem = _known[token] = pickle.loads(pickled_problem)
    function, arguments = _loads(job, problem)
    with numerical_context():
        return _dumps(function(*arguments))


class _Pickler(pickle.Pickler):
    """Writes a chart as its key, which leaves the problem out."""

    def reducer_override(self, item: Any) -> Any:
        return (_chart, (item.key,)) if isinstance(item, ProblemChart) else NotImplemented


def _chart(key: Any) -> ProblemChart:
    raise NotImplementedError("`_loads` puts the problem's own method in place of this one")


def _dumps(item: Any) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer, pickle.HIGHEST_PROTOCOL).dump(item)
    return buffer.getvalue()


def _loads(payload: bytes, problem: Problem) -> Any:
    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            is_chart = (module, name) == (__name__, _chart.__name__)
            return problem.chart if is_chart else super().find_class(module, name)

    return Unpickler(io.BytesIO(payload)).load()
