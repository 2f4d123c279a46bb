"""The filter `tracks`: a Bernoulli track for each target found, and a density for the rest."""
