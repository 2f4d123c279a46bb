"""A run with real robots. docs/field.md walks through one.

On a robot, ``agent`` joins the swarm, and ``timer`` steps the usual ``Robot`` with what ``senses``
has and shares through ``peers``. ``outputs`` is its body. On the broker's machine, ``server`` adds
the operator's orders to the usual broker, whose ``world`` reads the live ``truth``.
"""
