"""Dimensionless analysis, after "Towards Predicting Collective Performance in Multi-Robot Teams".

The data flow down this list:

- ``tables``, and ``runs`` with ``trials``, read measurements into a ``data.Dataset``.
- ``units`` gives the dimensionless groups, and ``space`` those that vary in the data.
- ``law`` is a curve whose parameters are polynomials in a few groups; ``fitting`` fits one, and
  ``selection`` chooses its form by cross-validation. ``correction`` takes up what is left.
- ``exponents`` says what the data determine, and ``validation`` how well the law predicts,
  which sets the width of its ``band``.
- ``pipeline`` runs those steps. Its outcome is saved as a ``model``, with what was ``measured``.
- ``forecast``, ``planning``, ``verification`` and ``report`` work from a saved model.
"""
