"""Runs a user's predictor off the loop, so that in real time a slow one delays only itself."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from queue import SimpleQueue

from dome_agents.predictors.base import Prediction, Predictor
from dome_agents.sensing.onboard import Onboard
from dome_bus.errors import RunFailed
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number

Answer = tuple[int, Prediction] | None


class BackgroundOnboard(Onboard):
    """A busy predictor misses readings. Its answers are coasted up to the present."""

    def __init__(self, briefing: Briefing, predictor: Predictor) -> None:
        super().__init__(briefing, predictor)
        self._briefing = briefing
        self._jobs: SimpleQueue[tuple[Future[Answer], int, Sequence[Number]]] = SimpleQueue()
        self._pending: Future[Answer] | None = None
        self._asked_at = 0
        self.answers: list[Answer] = []
        """What ``ask`` returned since this was last emptied. A replay needs it."""
        # Not an executor, which would wait at exit for a predictor that hangs.
        threading.Thread(target=self._work, name="predictor", daemon=True).start()

    def ask(self, step: int, reading: Sequence[Number] | None) -> Answer:
        briefing = self._briefing
        answer = self._collect()
        if self._pending is None and reading is not None:
            self._pending, self._asked_at = Future(), step
            self._jobs.put((self._pending, step, reading))
            wait([self._pending], timeout=briefing.dt * briefing.timeouts.share / 2)
            answer = self._collect() or answer
        if self._pending and (step - self._asked_at - 1) * briefing.dt > briefing.timeouts.step:
            raise RunFailed(
                f"the predictor {briefing.predictor} has not answered for "
                f"{briefing.timeouts.step:g} s; raise timeouts.step if it needs longer"
            )
        self.answers.append(answer)
        return answer

    def _collect(self) -> Answer:
        if self._pending is None or not self._pending.done():
            return None
        done, self._pending = self._pending, None
        return done.result()

    def _work(self) -> None:
        while True:
            future, step, reading = self._jobs.get()
            try:
                future.set_result(super().ask(step, reading))
            except RunFailed as error:
                future.set_exception(error)
