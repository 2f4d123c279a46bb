"""Many runs at once: comparisons of methods, and sweeps over scenario keys.

- ``tasks`` cuts jobs times seeds into pieces, which ``workers`` or a Dask ``cluster`` run.
- ``runner`` returns all outcomes in memory, and ``compare`` builds on it.
- ``study`` reads a study file into ``axes``. ``sweep`` runs it through a ``journal`` on disk into
  the tables that ``folder`` opens.
"""

FORMAT_VERSION = 1
"""Of sweep folders and saved comparisons."""
