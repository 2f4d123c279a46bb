"""Scenario keys as plain dataclasses: one definition for checking, docs and the wire."""
