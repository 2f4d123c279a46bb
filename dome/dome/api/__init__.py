"""The Python API: one module for each function, which ``dome`` offers under the same name."""
