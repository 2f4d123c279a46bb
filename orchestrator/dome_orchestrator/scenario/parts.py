"""Checks a predictor, rule, body or strategy that a scenario names, before anything starts."""

import inspect
from collections.abc import Mapping
from typing import Any

from dome_bus.errors import BadInput
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.validation import suggestion
from dome_orchestrator.scenario.mission import FindPlugin


def check_part(
    key: str,
    name: str,
    options: dict[str, Any],
    built_in: Mapping[str, Any],
    *verbs: str,
    briefing: Briefing,
    find_plugin: FindPlugin,
) -> None:
    """A user's class is not built here, as it may open a device that only its robot should."""
    if name not in built_in and ":" not in name:
        hint = suggestion(name, built_in)
        raise BadInput(f"{key} = {name[:80]!r} is not built in, nor module:Class; {hint}")
    try:
        found = built_in[name] if name in built_in else find_plugin(name)
        if missing := [verb for verb in verbs if not hasattr(found, verb)]:
            raise BadInput(f"{name} has no {' and no '.join(missing)}")
        inspect.signature(found).bind(briefing, **options)
        if name in built_in:
            found(briefing, **options)
    except TypeError as error:
        raise BadInput(
            f"{key}: cannot make {name}(briefing, **options) with {options}: {error}"
        ) from None
    except BadInput as error:
        raise BadInput(f"{key}: {error}") from None
