"""Colours that readers with any common colour blindness can tell apart (Okabe and Ito's)."""

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c8c8c")
INK = "#1d2733"
GRID = "#e3e7ec"
