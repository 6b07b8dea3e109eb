"use strict";

/**
 * One chart on a shared time axis, with a title, a key, and the values under the pointer in words.
 *
 * A drawing has a `title`, a `height`, `range(view)` for its value axis and `describe(time)`. It may
 * have `key` ([symbol, colour, words] each), `line` ({data, colour}), `ticks` ({values(low, high),
 * label(value)}), `under(painter)` and `over(painter)` to paint behind and in front of the line, and
 * `wordy` if its description needs several lines on a phone, and `wordier` if it needs two anywhere.
 */
class Chart {
  static AXIS = {
    stroke: "#55606d",
    font: "11px system-ui, sans-serif",
    grid: { stroke: "rgba(30, 45, 60, 0.08)", width: 1 },
    ticks: { show: false },
  };

  // uPlot's table: the least step in ms, the label, then what to add when the year, month, day,
  // hour, minute or second turns. Its own has month-first dates and a twelve-hour clock.
  static TIME_LABELS = [
    [365 * text.DAY, "{YYYY}", null, null, null, null, null, null, 1],
    [28 * text.DAY, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
    [text.DAY, "{D} {MMM}", "\n{YYYY}", null, null, null, null, null, 1],
    [60 * text.SECOND, "{HH}:{mm}", "\n{D} {MMM} {YYYY}", null, "\n{D} {MMM}", null, null, null, 1],
    [1, "{HH}:{mm}:{ss}", "\n{D} {MMM} {YYYY}", null, "\n{D} {MMM}", null, null, null, 1],
  ];

  constructor(container, axis, drawing) {
    const { element } = text;
    Object.assign(this, { axis, drawing, readout: element("p", { className: "readout" }) });
    const key = (drawing.key ?? []).map(([symbol, colour, words]) =>
      element("span", { className: "key" }, element("b", { style: `color: ${colour}` }, symbol), words));
    this.figure = element(
      "figure", { className: ["chart", ...["wordy", "wordier"].filter((name) => drawing[name])].join(" ") },
      element("figcaption", {}, element("h3", {}, drawing.title), ...key),
      this.readout,
    );
    container.append(this.figure);
    this.plot = new uPlot(this.options(), drawing.line?.data ?? [[axis.home.start], [null]], this.figure);
    this.hairline = element("div", { className: "hairline", hidden: true });
    this.plot.over.append(this.hairline);
    this.listen(this.plot.over);
    axis.charts.push(this);
    this.show(axis.view);
  }

  options() {
    const { axis, drawing } = this;
    const { ticks, line, under, over } = drawing;
    const painting = (draw) => (draw ? [(plot) => Painter.within(plot, draw)] : []);
    return {
      ...this.size(),
      ms: 1,
      tzDate: (ms) => uPlot.tzDate(new Date(ms), "Etc/UTC"),
      padding: [6, 14, 0, 0],
      legend: { show: false },
      cursor: {
        x: false, y: false, points: { show: false },
        drag: { setScale: false, dist: 5 }, bind: { dblclick: () => null },
      },
      scales: {
        x: { range: () => [axis.view.start, axis.view.end] },
        y: { range: () => drawing.range(axis.view) },
      },
      axes: [
        { ...Chart.AXIS, size: 34, gap: 4, space: 70, lineGap: 1.2, values: Chart.TIME_LABELS },
        {
          ...Chart.AXIS, size: 66, gap: 3, space: 20,
          ...(ticks && { splits: (plot, index, low, high) => ticks.values(low, high) }),
          values: (plot, values) => values.map((value) => (ticks?.label ?? text.number)(value)),
        },
      ],
      series: [{}, { stroke: line?.colour, width: 1.25, points: { show: false } }],
      hooks: {
        drawClear: painting(under),
        draw: painting(over),
        setSelect: [(plot) => this.zoomTo(plot.select)],
      },
    };
  }

  listen(area) {
    const follow = (event) =>
      this.axis.pointAt(this.plot.posToVal(event.clientX - area.getBoundingClientRect().left, "x"));
    area.addEventListener("pointermove", follow);
    area.addEventListener("pointerdown", follow);
    area.addEventListener("mouseleave", () => this.axis.pointAt(null));
    area.addEventListener("dblclick", () => this.axis.show(this.axis.home));
  }

  size() {
    return { width: this.figure.clientWidth, height: this.drawing.height };
  }

  resize() {
    if (this.size().width !== this.plot.width) this.plot.setSize(this.size());
  }

  zoomTo({ left, width }) {
    if (width === 0) return;
    const [start, end] = [left, left + width].map((position) => this.plot.posToVal(position, "x"));
    this.plot.setSelect({ width: 0, height: 0 }, false);
    this.axis.show({ start, end });
  }

  show({ start, end }) {
    this.plot.setScale("x", { min: start, max: end });
    this.pointAt(null);
  }

  /** With no pointer, the chart describes the last reading in view. */
  pointAt(time) {
    const { view, span, recordEnd } = this.axis;
    this.hairline.hidden = time == null;
    if (time != null) this.hairline.style.left = `${(100 * (time - view.start)) / span}%`;
    const words = this.drawing.describe(time ?? Math.min(view.end, recordEnd));
    this.readout.textContent = words.filter(Boolean).join(" · ");
  }
}
