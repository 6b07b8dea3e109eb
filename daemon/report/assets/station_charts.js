"use strict";

/**
 * Draws one station's charts into `container`, from plain data. It knows nothing of the report, and
 * needs only charts.css and the scripts that page.py lists before it.
 *
 * Tables are objects of equally long arrays, in time order. Times are milliseconds since 1970, and
 * missing numbers are null. `after_gap` is true where no line should join a row to the one before.
 * Only `readings` is required, with at least one row.
 *
 *   readings    time, raw_mm, clean_mm, offset_mm, flag, velocity_mm_per_day, level, failure_time,
 *               after_gap
 *   changes     time, level: changes of level, which silence can cause with no reading
 *   thresholds  {blue, yellow, orange, red} in mm/day
 *   forecasts   origin, time, p10_mm, p50_mm, p90_mm, model; in order of origin, then time
 *   monthly     the same, for a reservoir slope's monthly forecasts beside those
 *   rain        time, rainfall_mm, and one number, interval_ms
 *   channels    a list of tables: time, value, after_gap, and one name, channel
 *
 * The charts open on the `latest` so many milliseconds, or at `view`, which `zoomed()` gave earlier.
 *
 * Returns {showTime(time), zoomed(), destroy()}.
 */
function drawStationCharts(container, station, { latest = Infinity, view = null } = {}) {
  const { readings } = station;
  const spells = levels.spells(station.changes ?? { time: [], level: [] }, readings);
  const first = readings.time[0], last = spells.at(-1).end;
  const length = Math.min(last - first, latest) || text.DAY;
  const margin = length / 100;
  const ends = [station.forecasts?.time, station.monthly?.time, readings.failure_time];
  const ahead = Math.max(last, ...ends.map((times) => times?.at(-1) ?? last));
  // A three-day forecast must not squeeze a record of hours; zooming out reaches the rest of it.
  const home = { start: Math.max(first, last - length) - margin, end: Math.min(ahead, last + length / 4) + margin };
  const axis = new TimeAxis(home, { start: first - margin, end: ahead + margin }, last);
  const opening = axis.view;
  if (view) axis.show(view);

  const hasVelocity = readings.velocity_mm_per_day.some((velocity) => velocity != null);
  const drawings = [
    velocityCharts.level(spells),
    displacementChart(station, spells),
    hasVelocity && velocityCharts.velocity(station),
    hasVelocity && velocityCharts.inverseVelocity(station),
    station.rain && driverCharts.rain(station.rain),
    ...(station.channels ?? []).map(driverCharts.channel),
  ];

  container.replaceChildren(axis.controls);
  const charts = drawings.filter(Boolean).map((drawing) => new Chart(container, axis, drawing));
  const widthWatch = new ResizeObserver(() => charts.forEach((chart) => chart.resize()));
  widthWatch.observe(container);

  return {
    showTime(time) {
      axis.showAround(time, Math.min(axis.span, length / 10));
      axis.pointAt(Math.max(axis.view.start, Math.min(time, axis.view.end)));
    },
    zoomed: () => (axis.view.start === opening.start && axis.view.end === opening.end ? null : axis.view),
    destroy() {
      widthWatch.disconnect();
      for (const chart of charts) chart.plot.destroy();
      container.replaceChildren();
    },
  };
}
