"""The report's view of a run that is still going, served to a browser.

The browser asks, and the answer is read from the run folder. The swarm never waits for either.
"""
