"""A search strategy of your own: each robot sweeps its strip of the square, up and down.

dome run search --set search.method=examples.lawnmower:Lawnmower
"""

import math


class Lawnmower:
    def __init__(self, briefing, overlap=0.2):
        search = briefing.search
        strip = search.side / briefing.robots
        lanes = math.ceil(strip / (2 * search.radius * (1 - overlap)))
        self.waypoints = []
        for lane in range(lanes):
            x = strip * (briefing.robot + (lane + 0.5) / lanes)
            ends = [(x, 0.0), (x, search.side)]
            self.waypoints += ends[::-1] if lane % 2 else ends

    def goal(self, view):
        if math.dist(view.position, self.waypoints[0]) < 0.5:
            self.waypoints.append(self.waypoints.pop(0))
        return self.waypoints[0]
