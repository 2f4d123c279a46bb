"""Each mission's world."""

from collections.abc import Callable

from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.base import World
from dome_broker.worlds.recorded.world import RecordedWorld
from dome_broker.worlds.tracking.world import TrackingWorld


def _tracking_world(plan: Plan, schedule: Schedule) -> World:
    return (RecordedWorld if plan.playback else TrackingWorld)(plan, schedule)


def _search_world(plan: Plan, schedule: Schedule) -> World:
    from dome_broker.worlds.search.world import SearchWorld  # It needs Numba, which is an extra.

    return SearchWorld(plan, schedule)


WORLDS: dict[str, Callable[[Plan, Schedule], World]] = {
    "track": _tracking_world,
    "search": _search_world,
}
