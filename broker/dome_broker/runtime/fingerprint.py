"""What a broker and an orchestrator that were started apart must agree on."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from dome_broker.faults import KINDS
from dome_broker.faults.processes import BrokerCrash
from dome_broker.plan import Plan
from dome_bus.errors import BadInput

_RECORDED = "recording.path", "recording.landmarks"
_FREE_TO_DIFFER = ("expect.", "timeouts.join", "target.track", "target.times", *_RECORDED)
_LONGEST_SHOWN = 40


def fingerprint(plan: Plan) -> list[list[str]]:
    """Pairs of a key and its value. Machines may differ in the last bits, so those are left out."""
    keys: dict[str, Any] = {"the track": None, "the recording": None}
    if plan.track is not None:
        keys["the track"] = _digest(_rounded(plan.track))
    if plan.playback:
        keys["the recording"] = _digest(b"".join(map(_rounded, plan.playback)))
    for name, value in asdict(plan.scenario).items():
        is_table = isinstance(value, dict)
        keys |= {f"{name}.{k}": v for k, v in value.items()} if is_table else {name: value}
    return [[k, _shown(v)] for k, v in keys.items() if not k.startswith(_FREE_TO_DIFFER)]


def disagreement(plan: Plan, theirs: Any) -> str | None:
    """How an orchestrator's fingerprint differs from the broker's plan, if it does."""
    ours = fingerprint(plan)
    if theirs == ours:
        return None
    for (name, here), pair in zip(ours, theirs if isinstance(theirs, list) else [], strict=False):
        match pair:
            case [str(key), str(there)] if key == name and there != here:
                return (
                    f"{name} is {here} at the broker and {there[:_LONGEST_SHOWN]} here; "
                    "give both the same scenario, --track and --set"
                )
    return "the broker's scenario has other keys; run the same version of DOME on both"


def refuse_process_fault(kind: object) -> None:
    """For a run whose orchestrator did not start the processes, and so cannot signal them."""
    fault = KINDS.get(str(kind))
    if fault and (fault.absence or issubclass(fault, BrokerCrash)):
        raise BadInput(
            f"a {kind} fault signals processes, and this swarm's are started elsewhere; use "
            "`dome run`, or stop the process yourself, as with `docker kill` or `systemctl stop`"
        )


def _rounded(numbers: Any) -> bytes:
    return bytes(np.nan_to_num(numbers).round(4).tobytes())


def _shown(value: Any) -> str:
    rounded = json.loads(json.dumps(value, default=str), parse_float=_nine_digits)
    text = json.dumps(rounded, sort_keys=True)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:24]}... {_digest(text.encode())}"


def _nine_digits(text: str) -> float:
    return float(f"{float(text):.9g}")


def _digest(data: bytes) -> str:
    return f"#{hashlib.sha256(data).hexdigest()[:10]}"
