"""Looks for a fault schedule that breaks a scenario's expectations, and makes it small."""
