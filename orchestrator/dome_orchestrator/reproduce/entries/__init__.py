"""One file for each table or figure, listed in ``catalogue``: ``dome_fig3a.py`` is ``dome-fig3a``.

A file has ``TITLE``, a function ``reproduce(setup: Setup) -> Finding``, and may have ``ALSO``: the
names of other figures that it makes. Code that entries share goes outside this folder.
"""
