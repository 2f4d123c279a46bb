"""The papers' tables and figures, made again, with their numbers beside ours."""
