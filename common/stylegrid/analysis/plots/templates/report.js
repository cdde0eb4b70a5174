"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const INK = "#1d2733";
const SOFT = "#566273";
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross"];
const DASHES = ["solid", "dash", "dot", "dashdot"];
const WIDTH_TITLE = "Window width ω (bars)";
const narrow = matchMedia("(max-width: 44rem)");

// Plotly reads tags and TeX in its labels, and names are the user's.
const text = (name) => name.replace(/[&<>$]/g, (letter) => `&#${letter.charCodeAt(0)};`);
const percent = (share) => `${(share * 100).toFixed(1)}%`;
const axis = (title, more) => ({
  title: { text: title, standoff: 14 },
  automargin: true,
  gridcolor: "#eceff2",
  zeroline: false,
  ticklabelstandoff: 4,
  fixedrange: narrow.matches,
  ...more,
});

const widthAxis = (more) => {
  const { omegas } = data.widths;
  return axis(WIDTH_TITLE, { tickvals: omegas.length < 5 ? omegas : undefined, ...more });
};

function draw(id, traces, layout) {
  if (!byId(id)) return;
  const common = {
    font: { family: getComputedStyle(document.body).fontFamily, color: INK, size: narrow.matches ? 11 : 13 },
    margin: { l: 64, r: 12, t: layout.showlegend === false ? 12 : 32, b: 52 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hoverlabel: { bgcolor: "#fff", bordercolor: SOFT, font: { color: INK }, align: "left" },
    dragmode: narrow.matches ? false : "zoom",
    height: 340,
  };
  const config = { displayModeBar: false, responsive: true };
  Plotly.react(id, traces, { ...common, ...layout }, config);
}

function drawPlane() {
  const score = byId("plane-score").value;
  const plane = data.planes[`${byId("plane-model").value},${byId("plane-classifier").value}`];
  const share = (name, point) => {
    const value = plane.scores[name][point];
    return value === null || value === undefined ? null : value / 1000;
  };
  const place = (x, y) => {
    const omega = data.omega.labels[x];
    return omega === "whole" ? "whole melodies" : `ω = ${omega}, δ = ${data.delta.labels[y]}`;
  };
  const worse = new Set(plane.worse);
  const [low, high] = plane.ranges[score];
  const hatches = ["#ffffffb0", "#00000090"].map((color) => ({
    x: [],
    y: [],
    mode: "lines",
    line: { color, width: 1 },
  }));
  let best = null;
  const hover = data.cells.map((row, y) =>
    row.map((point, x) => {
      if (share(score, point) === null) return "";
      if (worse.has(point)) {
        const strokes = hatches[Number(share(score, point) > (low + high) / 2)];
        strokes.x.push(x - 0.5, x + 0.5, null);
        strokes.y.push(y - 0.5, y + 0.5, null);
      }
      if (point === plane.best) best ??= { x, y };
      const scores = Object.entries(data.scoreNames).map(
        ([name, label]) => `${label}: ${percent(share(name, point))}`,
      );
      const segments = `${data.segments[point].toLocaleString("en")} segments`;
      return [`<b>${place(x, y)}</b>`, ...scores, segments].join("<br>");
    }),
  );
  const ticks = ({ labels, ticks }) => ({
    tickvals: ticks,
    ticktext: ticks.map((at) => labels[at]),
    range: [-0.5, labels.length - 0.5],
    showgrid: false,
    ticks: "outside",
    ticklabelstandoff: 0,
    tickcolor: "#b9c1cb",
  });
  const heat = {
    type: "heatmap",
    z: data.cells.map((row) => row.map((point) => share(score, point))),
    text: hover,
    hoverinfo: "text",
    hoverongaps: false,
    colorscale: "Viridis",
    zmin: low,
    zmax: high,
    colorbar: {
      title: { text: narrow.matches ? "" : data.scoreNames[score], side: "right" },
      tickformat: ".1~%",
      thickness: narrow.matches ? 8 : 12,
      outlinewidth: 0,
      xpad: narrow.matches ? 0 : 10,
      ypad: 0,
    },
  };
  const star = {
    x: best ? [best.x] : [],
    y: best ? [best.y] : [],
    mode: "markers",
    cliponaxis: false,
    marker: { symbol: "star", size: 15, color: "#fff", line: { color: INK, width: 1.2 } },
  };
  draw("plane", [heat, ...[...hatches, star].map((trace) => ({ ...trace, hoverinfo: "skip" }))], {
    xaxis: axis(WIDTH_TITLE, ticks(data.omega)),
    yaxis: axis("Shift δ (bars)", ticks(data.delta)),
    showlegend: false,
    ...(narrow.matches && { margin: { l: 48, r: 48, t: 12, b: 52 } }),
    height: narrow.matches ? 300 : Math.min(460, 220 + 30 * data.cells.length),
  });
  byId("plane-caption").textContent = best
    ? `The star is this plane’s best balanced accuracy: ${percent(share("balanced_accuracy", plane.best))} ` +
      `for ${place(best.x, best.y)}, where chance is ${percent(data.chance)}. Its success rate is ` +
      `${percent(share("accuracy", plane.best))}, over a baseline of ${percent(share("baseline", plane.best))}. ` +
      (worse.size
        ? "Hatched points have a measurably worse balanced accuracy; the rest cannot be told from it."
        : "No point is measurably worse.") +
      ` The colours run from ${percent(low)} or less to ${percent(high)}.`
    : "No experiment of this choice has a score.";
}

function drawWidth() {
  const score = byId("width-score").value;
  const { omegas, whole, curves, baseline } = data.widths;
  const count = omegas.length;
  const hovertemplate = "%{y:.1%}";
  const traces = curves.flatMap((curve, number) => {
    const [mean, sd] = [curve.mean[score], curve.sd[score]];
    const shared = {
      name: text(curve.name),
      legendgroup: `curve${number}`,
      line: { color: curve.colour, width: 2, dash: DASHES[Math.floor(number / 2) % DASHES.length] },
      marker: { color: curve.colour, symbol: SYMBOLS[number % SYMBOLS.length], size: 7 },
      hovertemplate,
    };
    const bars = (array) => ({ array, color: curve.colour, thickness: 1, width: 3 });
    const edge = (sign) => ({
      x: omegas,
      y: omegas.map((_, at) => (mean[at] === null ? null : mean[at] + sign * sd[at])),
      mode: "lines",
      line: { width: 0 },
      legendgroup: shared.legendgroup,
      showlegend: false,
      hoverinfo: "skip",
      connectgaps: true,
    });
    const parts = [];
    if (count > 20) {
      parts.push(edge(-1), { ...edge(1), fill: "tonexty", fillcolor: `${curve.colour}22` });
      parts.push({ ...shared, x: omegas, y: mean.slice(0, count), mode: "lines" });
    } else if (count) {
      const error_y = bars(sd.slice(0, count));
      parts.push({ ...shared, x: omegas, y: mean.slice(0, count), mode: "lines+markers", error_y });
    }
    if (whole) {
      const apart = { x: [number], y: [mean[count]], error_y: bars([sd[count]]), xaxis: "x2" };
      parts.push({ ...shared, ...apart, mode: "markers", showlegend: !count });
    }
    return parts;
  });
  const level = (value) => baseline.map(() => value);
  const references =
    score === "accuracy"
      ? [["baseline", baseline, "dot"]]
      : [["length alone", level(data.length), "dash"], ["chance", level(data.chance), "dot"]];
  for (const [name, y, dash] of references) {
    const line = { color: SOFT, width: 1.3, dash };
    const shared = { name, legendgroup: name, line, mode: "lines", hovertemplate };
    if (count > 1) traces.push({ ...shared, x: omegas, y: y.slice(0, count) });
    if (count === 1) traces.push({ ...shared, x: [omegas[0] - 1, omegas[0] + 1], y: [y[0], y[0]] });
    if (whole) {
      const across = { x: [-1, curves.length], y: [y[count], y[count]], xaxis: "x2" };
      traces.push({ ...shared, ...across, showlegend: !count, hovertemplate: "", hoverinfo: "skip" });
    }
  }
  draw("width", traces, {
    xaxis: widthAxis({ domain: [0, whole ? 0.85 : 1], visible: count > 0 }),
    xaxis2: axis(count ? "" : WIDTH_TITLE, {
      domain: [count ? 0.88 : 0, 1],
      anchor: "y",
      tickvals: [(curves.length - 1) / 2],
      ticktext: ["whole"],
      showgrid: false,
      fixedrange: true,
    }),
    yaxis: axis(data.scoreNames[score], { tickformat: ".1~%", anchor: count ? "x" : "x2" }),
    hovermode: "x",
    height: 400,
  });
}

function drawSegments() {
  const { omegas, styles, delta } = data.widths;
  const lines = (key, hovertemplate) =>
    styles.map((style, number) => ({
      x: omegas,
      y: style[key],
      name: text(style.name),
      mode: omegas.length > 20 ? "lines" : "lines+markers",
      line: { color: style.colour, width: 2, dash: DASHES[number % DASHES.length] },
      hovertemplate,
    }));
  draw("counts", lines("segments", "%{y:,}"), {
    xaxis: widthAxis(),
    yaxis: axis(`Segments at δ = ${Number(delta?.toFixed(3))}`, { rangemode: "tozero", tickformat: "," }),
    hovermode: "x",
  });
  draw("shorter", lines("shorter", "%{y:.0%}"), {
    xaxis: widthAxis(),
    yaxis: axis("Melodies shorter than ω", { range: [-0.02, 1.02], tickformat: ".0%" }),
    hovermode: "x",
  });
}

function drawDescriptors() {
  if (!data.descriptors.length) return;
  const chosen = data.descriptors[byId("descriptor").value];
  // JSON has no infinity: null is a descriptor that separates the styles perfectly.
  const longest = Math.max(1, ...data.descriptors.map((one) => one.separability ?? 0));
  const shown = (one) => one.separability?.toFixed(1) ?? "∞";
  const bars = {
    type: "bar",
    orientation: "h",
    y: data.descriptors.map((one) => one.name),
    x: data.descriptors.map((one) => one.separability ?? longest * 1.1),
    text: data.descriptors.map(shown),
    textposition: "outside",
    textfont: { color: SOFT, size: 11 },
    cliponaxis: false,
    hovertext: data.descriptors.map((one) => `${one.name}: first in the paper’s model ${one.paper_model}`),
    hoverinfo: "text",
    marker: { color: data.descriptors.map((one) => (one === chosen ? "#14557b" : "#b4c6d4")) },
  };
  draw("separability", [bars], {
    xaxis: axis("Separability (standard errors)", { fixedrange: true, range: [0, longest * 1.25] }),
    yaxis: axis("", { autorange: "reversed", dtick: 1, fixedrange: true }),
    showlegend: false,
    height: 520,
  });
  const boxes = chosen.styles.map(({ name, colour, percentiles }, at) => ({
    type: "box",
    x: [at],
    name: text(name),
    ...Object.fromEntries(
      ["lowerfence", "q1", "median", "q3", "upperfence"].map((key, at) => [key, [percentiles[at]]]),
    ),
    line: { color: colour, width: 1.5 },
    hoverinfo: "y",
  }));
  draw("distribution", boxes, {
    xaxis: axis("Style", { tickvals: boxes.map((_, at) => at), ticktext: boxes.map((box) => box.name) }),
    yaxis: axis(`${chosen.name} (${chosen.unit})`),
    showlegend: false,
    height: 400,
  });
}

function showMistakes() {
  document.querySelectorAll(".mistakes").forEach((part, at) => {
    part.hidden = at !== Number(byId("mistakes-of").value);
  });
}

const controls = [
  [drawPlane, "plane-score", "plane-model", "plane-classifier"],
  [drawWidth, "width-score"],
  [drawDescriptors, "descriptor"],
  [showMistakes, "mistakes-of"],
  [drawSegments],
];
for (const [update, ...ids] of controls) {
  for (const id of ids) byId(id)?.addEventListener("change", update);
  narrow.addEventListener("change", update);
  update();
}
byId("separability")?.on("plotly_click", ({ points }) => {
  byId("descriptor").value = points[0].pointIndex;
  drawDescriptors();
});
for (const button of document.querySelectorAll(".save button")) {
  const { chart, format } = button.dataset;
  const scale = format === "png" ? 3 : 1;
  const options = { format, scale, filename: chart, width: null, height: null };
  button.addEventListener("click", () => Plotly.downloadImage(chart, options));
}
