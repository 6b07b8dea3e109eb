"use strict";

/** One station: its state now, and its record, which is fetched again when there is more of it. */
const stationView = (() => {
  const { element } = text, { byId } = words;
  const OPENS_ON = 60 * text.DAY;
  const GROUPS = {
    stepwise: "move in steps, with rests between",
    constant: "move at a steady rate, or have too short or too still a record to show a shape",
    accelerating: "have been speeding up",
  };
  const showNeighbours = keyedList(byId("neighbours"), ([site, name, level, isShown]) =>
    Object.assign(words.chip(site, name, level), { ariaCurrent: isShown ? "page" : null }));
  let shown = null;

  function showState(site, status) {
    const move = status.forecast_move_mm?.map(text.rough);
    const facts = [
      ["Velocity", status.velocity_mm_per_day != null && `${text.rough(status.velocity_mm_per_day)} mm/day`],
      ["Time of failure", words.time(status.failure_time)],
      ["Last reading", words.time(status.last_time)],
      ["Data age", words.age("span", status.last_time)],
      ["Movement by the forecast's end", move && `${move[1]} mm (${move[0]} to ${move[2]})`],
      ["Sensor", words.troubles(status)],
    ];
    byId("facts").replaceChildren(...facts.filter(([, value]) => value).map(([name, value]) =>
      element("div", {}, element("dt", {}, name), element("dd", {}, value))));
    byId("station-level").replaceChildren(levels.badge(words.stationLevel(status)));
    byId("station-reason").textContent = status.reason;
    showNeighbours(site.stations.map((each) => [site.site, each.station, words.stationLevel(each), each === status]));
  }

  function why({ forecasts, monthly }, status) {
    if (!forecasts) return ["There is no forecast yet. Levels need none."];
    const model = forecasts.model.at(-1), group = model.split("/").at(-1);
    const percent = (share) => `${Math.round(100 * share)} %`;
    const { forecast_chances: chances, forecast_skill: skill, forecast_coverage: coverage } = status;
    return [
      `The latest forecast runs from ${text.time(forecasts.origin.at(-1))} to ` +
      `${text.time(forecasts.time.at(-1))}, and is by ${model}.`,
      status.forecast_fallback && "The model has done worse than extrapolation here, so extrapolation is used.",
      GROUPS[group] && `By the shape of its last year, the station is in the group “${group}”: those that ` +
        `${GROUPS[group]}.`,
      chances && "Its chances of passing each velocity threshold by then: " +
        `${Object.entries(chances).map(([level, chance]) => `${level} ${percent(chance)}`).join(", ")}.`,
      skill != null && `Lately the model's error here has been ${percent(Math.abs(skill))} ` +
        `${skill < 0 ? "above" : "below"} that of extrapolation.`,
      coverage != null && `${percent(coverage)} of readings have fallen from p10 to p90, where 80 % should.`,
      monthly && `The monthly forecast runs to ${text.time(monthly.time.at(-1))}, and is by ${monthly.model.at(-1)}.`,
      "The level never depends on a forecast.",
    ].filter(Boolean);
  }

  function omissions({ own, site, alerts, is_cut_short }) {
    const { time, total } = own.readings ?? {};
    return [
      !time && "There are no readings yet.",
      is_cut_short && `Only the latest ${text.number(total)} readings are drawn.`,
      time?.length < total && `Thinned to ${text.number(time.length)} of ${text.number(total)} readings, ` +
        "favouring extremes, flags, level changes and the latest. The CSV has them all.",
      site.rain?.summed && `Rain is added up over intervals of ${text.duration(site.rain.interval_ms)}.`,
      ...[own.channels, site.channels].map((some) =>
        some?.shown.length < some?.total && `${some.shown.length} of ${some.total} channels are drawn.`),
      alerts.shown.length < alerts.total && `The latest ${text.number(alerts.shown.length)} alerts are listed.`,
    ].filter(Boolean);
  }

  function showRecord(view, record) {
    const [own, site] = [record.own, record.site].map(withTimes), alerts = record.alerts.shown;
    const zoomed = view.charts?.zoomed(), scrolled = scrollY;
    view.charts?.destroy();
    view.charts = own.readings && drawStationCharts(
      byId("charts"), chartData(own, site, alerts, record.thresholds), { latest: OPENS_ON, view: zoomed });
    byId("omissions").replaceChildren(...omissions(record).map((each) => element("li", {}, each)));
    byId("why").replaceChildren(
      element("h2", {}, "Why the model says so"), ...why(own, record.status).map((each) => element("p", {}, each)));
    if (view.alertCount !== record.alerts.total) {
      drawAlertHistory(byId("alerts"), "Alerts of this station and its site", alerts, (time) => {
        view.charts?.showTime(time);
        byId("charts").scrollIntoView();
      });
    }
    view.alertCount = record.alerts.total;
    scrollTo(0, scrolled);
  }

  function showEntries(station, entries) {
    const own = entries.filter((entry) => entry.station == null || entry.station === station);
    const item = (entry) => element(
      "li", {},
      element("div", { className: "alert-heading" }, words.time(entry.time), element("b", {}, entry.action.replace("_", " ")), entry.name),
      element("p", {}, entry.note),
    );
    byId("entries").replaceChildren(
      element("h2", {}, `Operators' entries (${own.length || "none"})`),
      element("ol", { className: "alerts" }, ...own.reverse().map(item)));
  }

  async function download(names) {
    const href = URL.createObjectURL(await (await link.get("page/readings.csv", names)).blob());
    element("a", { href, download: `${names.site} ${names.station}.csv` }).click();
    URL.revokeObjectURL(href);
  }

  function open(names) {
    close();
    shown = { names };
    byId("station-name").textContent = words.place(names.site, names.station);
    const failed = (error) => (byId("outcome").textContent = `The export failed: ${error.message}`);
    byId("actions").append(
      entryForm.button("maintenance", names.site, names.station),
      text.button("Export CSV", () => download(names).catch(failed)));
    byId("omissions").append(element("li", {}, "Loading the record…"));
  }

  function close() {
    shown?.charts?.destroy();
    shown = null;
    for (const id of ["actions", "omissions", "why", "explanation", "alerts", "entries"]) byId(id).replaceChildren();
  }

  async function fetchRecord(view, version) {
    view.isLoading = true;
    try {
      const [record, entries] = await Promise.all([
        link.get("page/station", view.names), link.get("entries", { site: view.names.site, limit: 10_000 }),
      ].map(async (answer) => (await answer).json()));
      if (view !== shown) return;
      showRecord(view, record);
      showEntries(view.names.station, entries);
      view.version = version;
      explanation.fetchPanel(view.names).then((panel) => view === shown && byId("explanation").replaceChildren(...panel));
    } catch (error) {
      if (view === shown) byId("omissions").replaceChildren(element("li", {}, `The record is not up to date: ${error.message}`));
    } finally {
      view.isLoading = false;
    }
  }

  function show(site, status) {
    if (shown?.names.site !== site.site || shown.names.station !== status.station) {
      open({ site: site.site, station: status.station });
    }
    showState(site, status);
    const version = [status.last_time, status.forecast_origin, status.latest_alert].join();
    if (version !== shown.version && !shown.isLoading) fetchRecord(shown, version);
  }

  addEventListener("entered", () => shown && (shown.version = null));
  return { show, close };
})();
