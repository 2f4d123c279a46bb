"""The world of the tracking mission.

Its parts work on a stack of runs. Arrays end in the axes (robot, run), and the broker uses a stack
of one, so both engines see the same numbers.
"""
