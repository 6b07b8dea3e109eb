"""How much the slopes and sensors of a network differ from one another."""

from dataclasses import dataclass

from model_registry.simulation.chance import Range


@dataclass(frozen=True)
class Variety:
    """Ranges are drawn from log-uniformly. Shares are of slopes or of stations."""

    shape_shares: tuple[float, float, float] = (0.35, 0.50, 0.15)
    """Stepwise, constant, accelerating."""
    collapse_share: float = 0.02
    dormant_share: float = 0.02
    surge_share: float = 0.1
    """Of stepwise slopes, those that reach `surge_mm_per_day` in a wet season and stop."""
    stick_slip_share: float = 0.05
    no_gauge_share: float = 0.1
    far_gauge_share: float = 0.1
    """Slopes whose gauge misses much of the water that reaches them."""
    fickle_share: float = 0.0
    """Slopes whose ground takes in far more of the rain in some seasons than in others."""
    cracked_share: float = 0.0
    """Slopes with open cracks, which fill during a storm and drain within a day or so."""
    frosty_share: float = 0.0
    """Slopes where cold spells hold back the water as snow, and warm ones let it go."""
    swelling_share: float = 0.0
    """Slopes whose unexplained changes of pace build up and die away smoothly."""
    wet_season_spread_days: float = 20.0
    """About mid-July. Records all end at new year, so unless it is wide, short ones are all dry."""
    creep_mm_per_day: Range = (0.06, 0.8)
    wet_season_mm_per_day: Range = (1.5, 12.0)
    surge_mm_per_day: Range = (20.0, 300.0)
    tertiary_days: Range = (0.25, 150.0)
    unsteadiness: Range = (0.05, 0.25)
    """Standard deviation of the log of velocity that the weather does not explain."""
    sliding_unsteadiness: Range = (0.1, 0.4)
    """The same, on top, for sliding in the wet season."""
    creep_sensitivity: Range = (0.03, 0.2)
    """Rise in the log of creep velocity per standard deviation of pore pressure."""
    slowness: Range = (0.3, 1.6)
    """How long a storm's pressure lasts, against what the slope's attributes suggest."""
    delay: Range = (0.05, 0.8)
    """How long it takes to arrive, against how long it lasts."""
    storm_share: Range = (0.1, 0.7)
    """Of pore pressure, the rest being the water table. Drawn uniformly."""
    noise_mm: Range = (0.05, 1.2)
    drift_ratio: Range = (0.1, 0.8)
    """Size of each slow error of a sensor against its white noise."""
    coarse_share: float = 0.1
    """Stations whose resolution is coarser than their noise."""
    restless_share: float = 0.1
    """Stations whose noise comes in bursts, and whose mounts settle in small steps."""
    averaged_share: float = 0.1
    """Stations whose logger averages successive readings."""
    damp_share: float = 0.0
    """Stations whose readings stray while it rains, and come back."""
    late_share: float = 0.0
    """Stations that are read at some time within each step, yet stamped on it."""
    mean_share: float = 0.0
    """Sites that report each step's mean position, and so lag their own rain gauge."""
    fault_rate: Range = (1.0, 1.0)
    """Multiplies the usual rate of every fault at a site."""
    spike_rate: Range = (1.0, 1.0)
    step_rate: Range = (1.0, 1.0)
    """These multiply it again: some sites' jumps nearly all return, and others' nearly all stay."""


REALISTIC = Variety()

WIDE = Variety(
    shape_shares=(0.58, 0.25, 0.17),
    collapse_share=0.1,
    dormant_share=0.04,
    surge_share=0.5,
    stick_slip_share=0.08,
    no_gauge_share=0.22,
    far_gauge_share=0.18,
    fickle_share=0.45,
    cracked_share=0.3,
    frosty_share=0.3,
    swelling_share=0.6,
    wet_season_spread_days=200.0,
    creep_mm_per_day=(0.01, 15.0),
    wet_season_mm_per_day=(0.5, 22.0),
    surge_mm_per_day=(20.0, 500.0),
    tertiary_days=(0.25, 400.0),
    unsteadiness=(0.03, 0.55),
    sliding_unsteadiness=(0.1, 0.65),
    creep_sensitivity=(0.06, 1.1),
    slowness=(0.3, 2.8),
    delay=(0.06, 1.0),
    storm_share=(0.1, 0.85),
    noise_mm=(0.02, 3.0),
    drift_ratio=(0.15, 4.0),
    coarse_share=0.3,
    restless_share=0.7,
    averaged_share=0.25,
    damp_share=0.12,
    late_share=0.2,
    mean_share=0.35,
    fault_rate=(0.1, 4.0),
    spike_rate=(0.1, 2.5),
    step_rate=(0.5, 40.0),
)
"""For training a model that has to meet any slope: rare behaviour is common here."""
