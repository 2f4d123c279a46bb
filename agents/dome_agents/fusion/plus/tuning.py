"""The constants of ``dome-plus``. Each is a pure number, so one set fits targets of every size.

A *rate* is the weight of the newest sample in a running mean. A *handicap* multiplies a variance.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # The truth, and a source's bias against it: eqs. 2 to 4.
    truth_noise_rate: float = 0.025
    truth_noise_surge: float = 2.5
    """A sample this many times the mean begins to restart the mean."""
    truth_noise_fall: float = 8.0
    fall_samples: int = 5
    """The mean also restarts if this many in a row are below it by that factor."""
    least_fall: float = 0.005
    """In S. Noise smaller than this did no harm, so its end changes nothing."""
    truth_noise_handicap: float = 1.2
    anchor: float = 0.5
    """How readily the trail follows a noisy truth."""
    anchor_velocity_gain: float = 0.3
    significance: float = 4.0
    """An offset counts by how far its square exceeds this many times its noise's variance."""
    least_bias_gain: float = 0.02
    bias_drift: float = 0.1
    """The part of a source's squared jumps that is put down to a change of its bias."""

    recovery_fall: float = 9.0
    """A bad spell is over when the trail's variance falls this far below its mean."""
    recovery_rate: float = 0.1

    # The next step: eqs. 5 and 6.
    onboard_noise_rate: float = 0.4
    least_onboard_noise: float = 0.02
    """Of a step's travel. A prediction that is only moved on has no jitter, yet is not exact."""
    onboard_handicap: float = 1.5
    corrected_handicap: float = 8.0
    coast_handicap: float = 1.6
    """Above 1, or robots would take each other's echoes for news."""
    kick_handicap: float = 0.3
    near_velocity_gain: float = 0.5
    jump_threshold: float = 4.0
    jump_penalty: float = 0.5
    jitter_rate: float = 0.1
    jitter_growth: float = 10.0
    own_handicap: float = 2.0
    near_age_handicap: float = 4.0
    dissent_penalty: float = 0.05

    # The horizon: eqs. 7 to 12.
    typical_error_rate: float = 0.02
    typical_error_growth: float = 30.0
    first_error: float = 100.0
    """The horizon's squared error over the next step's, until it is seen; for a stride of 1."""
    record_rate: float = 0.015
    record_cap: float = 30.0
    newest_weight: float = 0.1
    offset_threshold: float = 2.0
    offset_penalty: float = 2.0
    far_coast_handicap: float = 1.3
    far_velocity_gain: float = 0.4
    extrapolation_handicap: float = 1.4
    extrapolation_rate: float = 0.008
    extrapolation_ridge: float = 2e-4
    calibration_handicap: float = 1.1
    calibration_rate: float = 0.02
    calibration_ridge: float = 0.25
    arc_handicap: float = 1.0
    arc_threshold: float = 0.25
    arc_penalty: float = 2.0
    tilt_rate: float = 0.2
    largest_tilt: float = 10.0
    least_doubt: float = 1.5
    """Added to each claimed variance, in typical errors, so that a boast gains little."""
    least_ratio: float = 0.5
    far_age_handicap: float = 1.2
    near_dissent_penalty: float = 1.5
    wild_handicap: float = 0.4
    outlier_threshold: float = 40.0
    manoeuvre: float = 0.002
    """The squared part of the horizon's travel that a sudden turn may add to the typical error."""
