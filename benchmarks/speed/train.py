"""`slopewatch train`, with every family. Past its budget, more history must not mean more time."""

from benchmarks.speed.rig import Row, both, slopewatch

SITES, DAYS, BUDGET = 100, 365, "20s"


def rows(run):
    sizes = run.sizes(SITES)
    options = ("--budget", BUDGET, "--seed", run.seed, "--registry")
    costs = [slopewatch("train", run.network(n, DAYS), *options, run.new_folder()) for n in sizes]
    said = f"{both(sizes, 'sites')} by {DAYS} days"
    yield Row(f"`train --budget {BUDGET}`", said, "s", [cost.wall_s for cost in costs])
