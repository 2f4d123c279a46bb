import dome
from dome import console
from dome.deploy_options import KeysOption, RunningAtOption, RunningOption
from dome.options import JsonOption


def command(
    run: RunningOption = None,
    broker: RunningAtOption = None,
    keys: KeysOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show real robots' input rates, frame agreement and round trips, before arming."""
    from dome.field_text import print_check

    report = dome.check(run=run, broker=broker, keys=keys)
    (console.print_json if as_json else print_check)(report)
    if not report["ready"]:
        raise SystemExit(1)
