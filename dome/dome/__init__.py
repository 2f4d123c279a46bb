"""The front door: the ``dome`` command and the Python API."""
