"""A searching robot's mission, by the name that ``search.filter`` gives it."""

from dataclasses import replace

import numpy as np

from dome_agents.motion.bodies import Body
from dome_agents.plugins import Plugins
from dome_agents.search.legs import most_in_the_way
from dome_agents.search.phd_searcher import PhdSearcher
from dome_agents.search.strategies import STRATEGIES
from dome_agents.search.track_searcher import TrackSearcher
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.search import PHD, TRACKS, Search
from dome_bus.settings.sensors import Sensor
from dome_bus.vectors import Vec
from dome_bus.wire.sighting import OFFSET, Sighting
from dome_bus.wire.tick import Lie, Sighted, Tick

SEARCHERS: dict[str, type[TrackSearcher | PhdSearcher]] = {TRACKS: TrackSearcher, PHD: PhdSearcher}

_warm: set[tuple[str, str]] = set()


def build_searcher(
    briefing: Briefing, plugins: Plugins, body: Body | None = None
) -> TrackSearcher | PhdSearcher:
    """With this body, or the briefing's."""
    warm_up(briefing)
    return SEARCHERS[briefing.search.filter](briefing, plugins, body)


def warm_up(briefing: Briefing) -> None:
    """Compile or load the kernels by a few steps in a tiny world, so that no real one waits."""
    kind, method = briefing.search.filter, briefing.search.method
    # A plug-in needs no kernel that Lloyd's strategy lacks.
    method = method if method in STRATEGIES else "lloyd"
    if (kind, method) in _warm:
        return
    _warm.add((kind, method))
    tiny = replace(
        briefing,
        robot=0,
        robots=1,
        pose=[0.0, 0.0, 0.0],
        sensor=Sensor(noise=0.1),
        control=replace(briefing.control, body="holonomic", min_separation=0.5),
        search=Search(filter=kind, method=method, robot_area=4.0, target_speed=1.0),
        has_obstacles=False,
    )
    most_in_the_way(np.zeros((1, 4)), 0.0, 0.0)
    searcher, place = SEARCHERS[kind](tiny, {}), Vec((0.4, 0.4))
    for step in range(5):
        lie = Lie(place, place, True, invents=step % 2 == 0)
        seen = [Sighting(OFFSET, step, place, 0.25)]
        share = searcher.sense(Tick(step, None, seen, lie=lie, others=[Sighted(place, 0.0)]))
        searcher.layout.unpack(searcher.layout.pack(0, step, share))
        searcher.act([])
