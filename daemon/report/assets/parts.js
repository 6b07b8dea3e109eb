"use strict";

/** Unpacks one part of the report's data, as packing.py wrote it. An absent part is empty. */
async function unpackPart(number) {
  const packed = document.getElementById(`part${number}`)?.textContent;
  if (!packed) return {};
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return withTimes(await new Response(inflated).json());
}

/** Gives each table of a part its times, which were sent as steps. */
function withTimes(part) {
  for (const table of [part.readings, part.forecasts, part.monthly, part.rain, ...(part.channels?.shown ?? [])]) {
    let time = 0;
    if (table) table.time = table.time_steps.map((step) => (time += step));
  }
  return part;
}

/** What `drawStationCharts` takes, from the parts of a station and its site. */
function chartData(own, site, alerts, thresholds) {
  const movements = alerts.filter(({ kind }) => kind === "movement");
  return {
    readings: own.readings,
    changes: {
      time: movements.map(({ time }) => Date.parse(time)),
      level: movements.map(({ level }) => level),
    },
    forecasts: own.forecasts,
    monthly: own.monthly,
    thresholds,
    rain: site.rain,
    channels: [own, site].flatMap((part) => part.channels?.shown ?? []),
  };
}
