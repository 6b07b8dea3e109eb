"""From the start of navigation, with an empty cache, to the frame after the content is drawn."""

import shutil
import statistics

from playwright.sync_api import sync_playwright
from report.conftest import QUIET

OPENINGS = 3
WHEN_DRAWN = """selector => new Promise(done => {
  const look = () => requestAnimationFrame(() =>
    document.querySelector(selector) ? requestAnimationFrame(finish) : look());
  const finish = () => done(performance.now());
  look();
})"""


def seconds_to_open(url, selector):
    """The median, in headless Chromium."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for _ in range(OPENINGS):
            page = browser.new_page()
            page.goto(url, wait_until="commit")
            times.append(page.evaluate(WHEN_DRAWN, selector) / 1000)
            page.close()
    return statistics.median(times)
