"""The tracking filter: from sightings of any kind, on time or late, to the target's motion.

Its arrays end in one axis of lanes, which has the length 1 on a robot. Sums are taken in a fixed
order, and nothing goes through BLAS, so a lane has the same bits in a stack of any size.
"""
