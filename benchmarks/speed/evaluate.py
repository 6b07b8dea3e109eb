"""`slopewatch evaluate`, with little effort, so that the cost of the history shows."""

from benchmarks.speed.rig import Row, both, slopewatch

SITES, DAYS, BUDGET = 30, 200, "20s"


def rows(run):
    sizes = run.sizes(SITES)
    options = ("--budget", BUDGET, "--seed", run.seed, "--out")
    costs = [
        slopewatch("evaluate", run.network(n, DAYS), *options, run.new_folder()) for n in sizes
    ]
    said = f"{both(sizes, 'sites')} by {DAYS} days"
    yield Row(f"`evaluate --budget {BUDGET}`", said, "s", [cost.wall_s for cost in costs])
