"use strict";

/** What the report says in words above a station's charts. */
const stationFacts = (() => {
  /** The headline figures, as [name, value] pairs. */
  function figures(station, readings) {
    const last = (column) => readings?.[column].at(-1);
    const known = (value, inWords) => (value == null ? null : inWords(value));
    const lead = (hours) => (hours ? text.duration(hours * text.HOUR) : null);
    const spells = (level) => station[`spells_${level}`] ? text.number(station[`spells_${level}`]) : null;
    return [
      ["Last reading", known(last("time"), text.time)],
      ["Last velocity", known(last("velocity_mm_per_day"), (value) => `${text.rough(value)} mm/day`)],
      ["Estimated failure", known(last("failure_time"), text.time)],
      ["Orange or worse for the last", lead(station.orange_lead_h)],
      ["Red for the last", lead(station.red_lead_h)],
      ["Orange spells", spells("orange")],
      ["Red spells", spells("red")],
      ["Flagged readings", `${text.number(station.flagged)} of ${text.number(station.readings)}`],
    ].filter(([, value]) => value != null);
  }

  const share = (shown, total) => `${text.number(shown)} of ${text.number(total)}`;

  function alertsLeftOut(alerts, whose) {
    return alerts?.shown.length < alerts?.total &&
      `The latest ${share(alerts.shown.length, alerts.total)} ${whose} alerts are listed; alerts.jsonl has them all.`;
  }

  /** Sentences for everything that was thinned or left out to keep the page small. */
  function omissions(station, own, site) {
    if (station.part == null) return ["This page had no room for this station's charts and alerts."];
    const { readings } = own;
    const fansLeftOut = (forecasts, what) => {
      const fans = new Set(forecasts?.origin).size;
      return fans < forecasts?.total && `${share(fans, forecasts.total)} ${what} fans are drawn.`;
    };
    const channels = [site.channels, own.channels].filter(Boolean);
    const thinned = channels.flatMap(({ shown }) => shown).filter(({ time, total }) => time.length < total);
    return [
      readings?.time.length < readings?.total &&
        `Thinned to ${share(readings.time.length, readings.total)} readings, favouring extremes, flags, ` +
        "level changes and the latest; readings.csv has them all.",
      fansLeftOut(own.forecasts, "forecast"),
      fansLeftOut(own.monthly, "monthly"),
      site.rain?.summed && `The rain that was measured is added up over intervals of ${text.duration(site.rain.interval_ms)}.`,
      thinned.length && `Thinned to highs and lows: ${thinned.map(({ channel }) => channel).join(", ")}.`,
      ...channels.map(({ shown, total }) =>
        shown.length < total && `${share(shown.length, total)} channels are drawn.`),
      alertsLeftOut(own.alerts, "station"),
      alertsLeftOut(site.alerts, "site"),
    ].filter(Boolean);
  }

  return { figures, omissions, alertsLeftOut };
})();
