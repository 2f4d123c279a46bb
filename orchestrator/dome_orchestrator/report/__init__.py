"""Reports in one look: ``figures`` draws, ``page`` writes the HTML, ``run`` reports on a run."""
