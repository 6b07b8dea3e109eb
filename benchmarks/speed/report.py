"""Opening a replay's `report.html`, until the worst station's charts are drawn."""

from benchmarks.speed.browser import seconds_to_open
from benchmarks.speed.rig import DAYS, SITES, Row, both


def rows(run):
    sizes = run.sizes(SITES)
    pages = [run.replayed(sites, DAYS)[1] / "report.html" for sites in sizes]
    waits_s = [seconds_to_open(page.as_uri(), "#charts canvas") for page in pages]
    note = f"{pages[-1].stat().st_size / 1e6:.1f} MB"
    yield Row("Opening `report.html`", f"{both(sizes, 'sites')} by {DAYS} days", "s", waits_s, note)
