"use strict";

/** What a Temporal Fusion Transformer weighed, as `GET /explanation` gives it. */
const explanation = (() => {
  const { element } = text;
  const KINDS = { past: "Past", future: "Known ahead", static: "The slope and the sensor" };
  const HEAVIEST = 6;
  const percent = (share) => `${Math.round(100 * share)} %`;
  const sized = (side, share) => {
    const bar = element("span", { className: "bar" });
    bar.style[side] = `${100 * share}%`;
    return bar;
  };

  /** Attention, movement and rain share one axis of time, to show what was attended to. */
  function overTime(periods) {
    const ago = (seconds) => text.duration(1000 * seconds);
    const strip = (name, title, say) => {
      const values = periods.map((period) => period[name]);
      if (values.every((value) => value == null)) return null;
      const low = Math.min(0, ...values), high = Math.max(0, ...values);
      const range = Math.max(high - low, name === "attention" ? periods.at(-1).even_attention : 0) || 1;
      const columns = periods.map((period, index) => {
        const value = values[index], bar = sized("height", Math.abs(value) / range);
        bar.style.bottom = `${(100 * (Math.min(value, 0) - low)) / range}%`;
        const said = `${ago(period.start_s_ago)} to ${ago(period.end_s_ago)} before: ${value == null ? "no data" : say(value)}`;
        const even = name === "attention" ? element("i") : null;
        if (even) even.style.bottom = `${(100 * period.even_attention) / range}%`;
        return element("div", { title: said, role: "img", ariaLabel: said }, bar, even);
      });
      return element("div", { className: `strip ${name}` },
        element("h4", {}, title, element("small", {}, `${low ? `${say(low)} to` : "up to"} ${say(high)}`)),
        element("div", {}, ...columns));
    };
    const mm = (value) => `${text.rough(value)} mm`, whole = periods[0].start_s_ago;
    return element("figure", {},
      element("h3", {}, `Over time, in periods of ${ago(whole / periods.length)}`),
      strip("attention", "Attention (line: no preference)", percent),
      strip("movement_mm", "Movement", mm), strip("rain_mm", "Rain", mm),
      element("div", { className: "ends" }, element("span", {}, `${ago(whole)} before`), element("span", {}, "origin")));
  }

  function weights(title, ranked) {
    const rest = ranked.slice(HEAVIEST), total = rest.reduce((sum, { weight }) => sum + weight, 0);
    const row = ({ label, weight }) => element("li", {},
      element("span", {}, label), element("b", {}, percent(weight)), element("span", {}, sized("width", weight)));
    return element("figure", {},
      element("h3", {}, title),
      element("ol", { className: "weights" }, ...ranked.slice(0, HEAVIEST).map(row)),
      rest.length ? element("details", {},
        element("summary", {}, `${text.count(rest.length, "other")}, ${percent(total)} in all`),
        element("ol", { className: "weights" }, ...rest.map(row))) : null);
  }

  /** Never fails, since the rest of the station's view must not wait on a model. */
  async function fetchPanel(names) {
    try {
      const account = await (await link.get("explanation", names)).json();
      const sentences = account.origin ? account.summary.map((each) => element("p", {}, each)) : [];
      if (!account.periods.length) return sentences;
      const lists = Object.entries(KINDS).map(([kind, title]) => weights(title, account[kind]));
      return [...sentences, element("div", { className: "figures" }, overTime(account.periods), ...lists)];
    } catch (error) {
      return [element("p", {}, `There is no explanation: ${error.message}.`)];
    }
  }

  return { fetchPanel };
})();
