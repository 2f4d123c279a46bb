import dome
from dome.deploy_options import BrokerOption, KeysOption
from dome.options import RecordingOption, ScenarioArgument, SetOption, TrackOption
from dome_bus.transport import DEFAULT_ADDRESS


def command(
    scenario: ScenarioArgument = None,
    track: TrackOption = None,
    recording: RecordingOption = None,
    settings: SetOption = None,
    address: BrokerOption = DEFAULT_ADDRESS,
    keys: KeysOption = None,
) -> None:
    """Be the broker of a swarm whose processes are started apart.

    Give `dome orchestrator` the same scenario. Listening beyond loopback takes --keys.
    """
    from dome_bus.runtime.process import log_to_stderr

    log_to_stderr("broker")
    dome.broker(
        scenario, track=track, recording=recording, set=settings, address=address, keys=keys
    )
