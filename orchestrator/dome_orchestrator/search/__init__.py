"""Scoring a search, and running many quickly."""
