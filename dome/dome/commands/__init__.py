"""The ``dome`` command: one module for each subcommand, with a Typer function ``command``."""
