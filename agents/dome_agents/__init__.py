"""One robot: predictors, fusion rules, control, a body, and its asyncio loop."""
