"use strict";

/** Raw and cleaned displacement, with flags, forecast fans and level bands. */
const displacementChart = (() => {
  const CLEAN = "#16283c", RAW = "#93a0ae";
  const FORECAST = { name: "forecast", colour: "#7440b8", tint: "rgba(116, 64, 184, 0.22)" };
  const MONTHLY = { name: "monthly forecast", colour: "#0b7a5c", tint: "rgba(11, 122, 92, 0.14)" };
  const OTHER_FLAG = { shape: "●", colour: "#6d5a3f" };
  const FLAGS = new Map([
    ["jump", { shape: "◆", colour: "#d81b7a" }],
    ["confirmed", { shape: "●", colour: "#8e1236" }],
    ["step", { shape: "■", colour: "#00838f" }],
    ["rezero", { shape: "◆", colour: "#00838f" }],
    ["stuck", { shape: "■", colour: "#a8905a" }],
    ["error_code", { shape: "■", colour: "#b3541e" }],
    ["out_of_range", { shape: "◆", colour: "#b3541e" }],
  ]);
  const NOT_MEASUREMENTS = new Set(["error_code", "out_of_range"]);
  const LEAST_SPAN_MM = 0.5;

  const styleOf = (flag) => FLAGS.get(flag) ?? OTHER_FLAG;
  const inWords = (flag) => String(flag).replaceAll("_", " ");

  /** Rows of forecasts as fans, each opening from the reading at its origin if there is one. */
  function fansOf(forecasts, readings, style) {
    const fans = [];
    forecasts?.time.forEach((time, row) => {
      const origin = forecasts.origin[row];
      if (fans.at(-1)?.origin !== origin) fans.push({ origin, style, model: forecasts.model[row], leads: [] });
      const [p10, p50, p90] = [forecasts.p10_mm[row], forecasts.p50_mm[row], forecasts.p90_mm[row]];
      fans.at(-1).leads.push({ time, p10, p50, p90 });
    });
    for (const fan of fans) {
      const row = series.countUpTo(readings.time, fan.origin) - 1;
      const time = readings.time[row], mm = readings.clean_mm[row];
      const recent = mm != null && fan.origin - time < fan.leads[0].time - fan.origin;
      fan.outline = recent ? [{ time, p10: mm, p50: mm, p90: mm }, ...fan.leads] : fan.leads;
    }
    return fans;
  }

  /** Sound readings set the scale. Flagged ones and forecasts may stretch it, but only so far. */
  function range(readings, fans, view) {
    const sound = [], doubtful = [];
    for (const row of series.rowsAround(readings.time, view)) {
      const flag = readings.flag[row];
      if (NOT_MEASUREMENTS.has(flag)) continue;
      sound.push(readings.clean_mm[row]);
      (flag === "ok" ? sound : doubtful).push(readings.raw_mm[row]);
    }
    const leads = fans.flatMap((fan) => fan.leads)
      .filter(({ time }) => view.start <= time && time <= view.end);
    const [low, high] = series.extent(sound) ?? series.extent(doubtful) ?? [0, 0];
    const reach = Math.max(high - low, LEAST_SPAN_MM);
    const near = doubtful.filter((mm) => low - reach <= mm && mm <= high + reach);
    const forecast = leads.flatMap(({ p10, p90 }) => [p10, p90])
      .map((mm) => Math.max(low - reach, Math.min(mm, high + reach)));
    return series.padded(series.extent([low, high, ...near, ...forecast]), LEAST_SPAN_MM);
  }

  function paintFan(painter, { outline, style }) {
    const along = (quantile) => outline.map((lead) => [lead.time, lead[quantile]]);
    painter.area([...along("p90"), ...along("p10").reverse()], style.tint);
    painter.line(along("p50"), style.colour, { width: 1.5 });
    // In a long record a fan is narrower than a pixel, and this is all that shows of it.
    const last = outline.at(-1);
    painter.line([[last.time, last.p10], [last.time, last.p90]], style.colour);
  }

  function paintFlags(painter, readings, flags) {
    const rows = series.rowsIn(readings.time, painter.view);
    for (const flag of flags) {
      const { shape, colour } = styleOf(flag);
      const points = rows.filter((row) => readings.flag[row] === flag)
        .map((row) => [readings.time[row], readings.raw_mm[row] ?? -Infinity]);
      // Stuck readings come in long runs, which large marks would turn into a wall.
      painter.marks(points, colour, { shape, radius: flag === "stuck" ? 2 : 3.5, atEdge: true });
    }
  }

  function describeFan(fans, time) {
    const fan = fans.findLast(({ origin, leads }) => origin < time && time <= leads.at(-1).time);
    const lead = fan?.leads[series.nearest(fan.leads.map((each) => each.time), time)];
    return lead && `${fan.style.name} for ${text.time(lead.time)}: ${text.number(lead.p50)} ` +
      `(${text.number(lead.p10)} to ${text.number(lead.p90)}), by ${fan.model}`;
  }

  function describe(readings, fans, time) {
    const row = series.nearest(readings.time, time);
    const offset = readings.offset_mm[row], flag = readings.flag[row];
    return [
      text.time(readings.time[row]),
      `raw ${text.number(readings.raw_mm[row])}`,
      `cleaned ${text.number(readings.clean_mm[row])}`,
      offset && `re-zero offset ${text.number(offset)}`,
      flag !== "ok" && `flag: ${inWords(flag)}`,
      ...[FORECAST, MONTHLY].map((style) => describeFan(fans.filter((fan) => fan.style === style), time)),
    ];
  }

  return ({ readings, forecasts, monthly }, spells) => {
    const fans = [...fansOf(monthly, readings, MONTHLY), ...fansOf(forecasts, readings, FORECAST)];
    const flags = [...new Set(readings.flag)].filter((flag) => flag !== "ok").sort();
    const dots = (painter, column) =>
      series.rowsIn(readings.time, painter.view).map((row) => [readings.time[row], column[row]]);
    return {
      title: "Displacement, mm",
      height: 300,
      wordy: true,
      wordier: Boolean(monthly),
      key: [
        ["━", CLEAN, "cleaned"],
        ["•", RAW, "raw"],
        ...[FORECAST, MONTHLY].filter((style) => fans.some((fan) => fan.style === style))
          .map(({ colour, name }) => ["◀", colour, `${name}: median, p10 to p90`]),
        ...flags.map((flag) => [styleOf(flag).shape, styleOf(flag).colour, inWords(flag)]),
        ...(flags.length ? [["▲▼", "#55606d", "off the scale, or no value"]] : []),
      ],
      line: { colour: CLEAN, data: series.line(readings, (row) => readings.clean_mm[row] ?? undefined) },
      range: (view) => range(readings, fans, view),
      under(painter) {
        for (const { level, start, end } of levels.worstLast(spells)) {
          const tint = levels.TINTS[level];
          if (tint) painter.bar(start, end, painter.low, painter.high, tint);
        }
        for (const fan of fans) paintFan(painter, fan);
        painter.marks(dots(painter, readings.raw_mm), RAW, { radius: 2 });
      },
      over(painter) {
        // A reading between two gaps has no line to show it.
        painter.marks(dots(painter, readings.clean_mm), CLEAN, { radius: 0.9 });
        paintFlags(painter, readings, flags);
      },
      describe: (time) => describe(readings, fans, time),
    };
  };
})();
