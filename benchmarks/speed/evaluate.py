"""`slopewatch evaluate`, with little effort, so that the cost of the history shows."""

from benchmarks.speed.rig import Row, both, slopewatch

SITES, DAYS, MINUTES = 30, 200, 0.2


def rows(run):
    sizes = run.sizes(SITES)
    options = ("--minutes", MINUTES, "--seed", run.seed, "--out")
    costs = [
        slopewatch("evaluate", run.network(n, DAYS), *options, run.new_folder()) for n in sizes
    ]
    said = f"{both(sizes, 'sites')} by {DAYS} days"
    yield Row(f"`evaluate --minutes {MINUTES}`", said, "s", [cost.wall_s for cost in costs])
