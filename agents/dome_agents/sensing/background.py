"""Runs a user's predictor off the loop, so that in real time a slow one delays only itself."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from queue import SimpleQueue

from dome_agents.predictors.base import Predictor
from dome_agents.sensing.onboard import Answer, Onboard
from dome_bus.errors import RunFailed
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.sighting import Sighting


class BackgroundOnboard(Onboard):
    """A busy predictor misses sightings. Its answers are coasted up to the present."""

    def __init__(self, briefing: Briefing, predictor: Predictor) -> None:
        super().__init__(briefing, predictor)
        self._briefing = briefing
        self._jobs: SimpleQueue[tuple[Future[Answer | None], Sequence[Sighting]]] = SimpleQueue()
        self._pending: Future[Answer | None] | None = None
        self._asked_at = 0
        # Not an executor, which would wait at exit for a predictor that hangs.
        threading.Thread(target=self._work, name="predictor", daemon=True).start()

    def _take(self, step: int, sightings: Sequence[Sighting]) -> None:
        briefing = self._briefing
        answer, sightings = self._collect(), self._picked(sightings)
        if self._pending is None and sightings:
            self._pending, self._asked_at = Future(), step
            self._jobs.put((self._pending, sightings))
            wait([self._pending], timeout=briefing.dt * briefing.timeouts.share / 2)
            answer = self._collect() or answer
        if self._pending and (step - self._asked_at - 1) * briefing.dt > briefing.timeouts.step:
            raise RunFailed(
                f"the predictor {briefing.predictor} has not answered for "
                f"{briefing.timeouts.step:g} s; raise timeouts.step if it needs longer"
            )
        self.timed_answer = answer
        self._keep(answer)

    def _collect(self) -> Answer | None:
        if self._pending is None or not self._pending.done():
            return None
        done, self._pending = self._pending, None
        return done.result()

    def _work(self) -> None:
        while True:
            future, sightings = self._jobs.get()
            try:
                answers = [answer for one in sightings if (answer := self._answer(one))]
                future.set_result(answers[-1] if answers else None)
            except RunFailed as error:
                future.set_exception(error)
