"""Dimensionless analysis, after "Towards Predicting Collective Performance in Multi-Robot Teams".

The data flow down this list:

- ``tables`` and ``sweeps`` read measurements into a ``data.Dataset``.
- ``units`` gives the dimensionless groups, and ``space`` those that vary in the data.
- ``law`` is a curve whose parameters are polynomials in a few groups; ``fitting`` fits one, and
  ``selection`` chooses its form by cross-validation.
- ``exponents`` says what the data determine, and ``validation`` how well the law predicts.
- ``pipeline`` runs those steps, and ``model`` saves the outcome for ``forecast`` and ``planning``.
"""
