"""Particle swarm optimisation, with the rainfall paper's inertia and learning factors."""

import math
import time
from collections.abc import Callable, Mapping

import numpy as np
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.config import Config
from pymoo.problems.functional import FunctionalProblem
from scipy.stats import qmc

Config.warnings["not_compiled"] = False


def swarm_for(trials: float) -> tuple[int, int]:
    """Particles and rounds for about this many trials. The paper's 300,000 would take days."""
    particles = max(round((2 * trials) ** 0.5), 1)
    return particles, max(int(trials / particles), 1)


def pso(
    objective: Callable[[dict[str, float]], float],
    bounds: Mapping[str, tuple[float, float]],
    particles: int,
    rounds: int,
    seed: int,
    deadline: float = math.inf,
    first: Mapping[str, float] | None = None,
) -> tuple[dict[str, float], float]:
    """The settings with the lowest `objective`, and that value, from `particles * rounds` trials.

    A setting whose bounds are both of type int is whole. Once `time.monotonic()` is past `deadline`
    no further trial is begun, but the first always is. One particle starts at `first`, so that a
    short search does no worse than that.
    """
    best: dict[str, float] = {}
    lowest = math.inf

    def trial(position: list[float]) -> float:
        nonlocal best, lowest
        if best and time.monotonic() > deadline:
            return math.inf
        settings = {
            name: round(value) if type(low) is type(high) is int else float(value)
            for (name, (low, high)), value in zip(bounds.items(), position, strict=True)
        }
        loss = float(objective(settings))
        loss = math.inf if math.isnan(loss) else loss
        if not best or loss < lowest:
            best, lowest = settings, loss
        return loss

    lows, highs = np.array(list(bounds.values()), float).T
    starts = qmc.LatinHypercube(len(bounds), seed=seed).random(particles) * (highs - lows) + lows
    if first:
        starts[0] = [first[name] for name in bounds]
    swarm = PSO(particles, starts, w=1.0, c1=1.5, c2=1.7, adaptive=False, pertube_best=False)
    swarm.setup(
        FunctionalProblem(len(bounds), trial, xl=lows, xu=highs),
        termination=("n_gen", rounds),
        seed=seed,
    )
    while swarm.has_next() and not (best and time.monotonic() > deadline):
        swarm.next()
    return best, lowest
