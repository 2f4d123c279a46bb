"""Run folders: writing one as a run goes, and opening one afterwards."""

FORMAT_VERSION = 1
