"use strict";
// The report's charts, but for the plane and the map.

const DASHES = ["solid", "dash", "dot", "dashdot"];
const WIDTH_TITLE = "Window width ω (bars)";

const widthAxis = (more) => {
  const { omegas } = data.widths;
  return axis(WIDTH_TITLE, { tickvals: omegas.length < 5 ? omegas : undefined, ...more });
};

function drawWidth() {
  const score = byId("width-score").value;
  const { omegas, whole, curves, baseline } = data.widths;
  const count = omegas.length;
  const hovertemplate = "%{y:.1%}";
  const traces = curves.flatMap((curve, number) => {
    const [mean, sd] = [curve.mean[score], curve.sd[score]];
    const shared = {
      name: text(short(curve.name)),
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
    xaxis: widthAxis({ domain: [0, whole ? (narrow.matches ? 0.74 : 0.85) : 1], visible: count > 0 }),
    xaxis2: axis(count ? "" : WIDTH_TITLE, {
      domain: [count ? (narrow.matches ? 0.83 : 0.89) : 0, 1],
      anchor: "y",
      tickvals: [(curves.length - 1) / 2],
      ticktext: ["whole"],
      showgrid: false,
    }),
    yaxis: axis(data.scoreNames[score], { tickformat: ".1~%", anchor: count ? "x" : "x2" }),
    hovermode: "x",
    height: 380 + legendHeight(curves.length + 2),
  });
}

function drawSegments() {
  const { omegas, styles, delta } = data.widths;
  const lines = (key, hovertemplate) =>
    styles.map((style, number) => ({
      x: omegas,
      y: style[key],
      name: text(short(style.name)),
      mode: omegas.length > 20 ? "lines" : "lines+markers",
      line: { color: style.colour, width: 2, dash: DASHES[number % DASHES.length] },
      hovertemplate,
    }));
  draw("counts", lines("segments", "%{y:,}"), {
    xaxis: widthAxis(),
    yaxis: axis(`Segments at δ = ${Number(delta?.toFixed(3))}`, { rangemode: "tozero", tickformat: "," }),
    hovermode: "x",
    height: 320 + legendHeight(styles.length),
  });
  draw("shorter", lines("shorter", "%{y:.0%}"), {
    xaxis: widthAxis(),
    yaxis: axis("Melodies shorter than ω", { range: [-0.02, 1.02], tickformat: ".0%" }),
    hovermode: "x",
    height: 320 + legendHeight(styles.length),
  });
}

function drawDescriptors() {
  if (!byId("descriptor")) return;
  const one = data.descriptors[byId("descriptor").value];
  // JSON has no infinity: null is a descriptor that separates the styles perfectly.
  const longest = Math.max(1, ...data.descriptors.map((each) => each.separability ?? 0));
  const places = data.descriptors.map((_, at) => at);
  const bars = {
    type: "bar",
    orientation: "h",
    y: places,
    x: data.descriptors.map((each) => each.separability ?? longest * 1.1),
    text: data.descriptors.map((each) => each.separability?.toFixed(1) ?? "∞"),
    textposition: "outside",
    textfont: { color: SOFT, size: 11 },
    cliponaxis: false,
    hovertext: data.descriptors.map((each) => wrapped(each.words, 40)),
    hoverinfo: "text",
    marker: { color: data.descriptors.map((each) => (each === one ? "#14557b" : "#b4c6d4")) },
  };
  const names = data.descriptors.map((each) => wrapped(each.words, narrow.matches ? 32 : 75));
  const lines = Math.max(...names.map((name) => name.split("<br>").length));
  draw("separability", [bars], {
    xaxis: axis("Separability", { range: [0, longest * 1.3] }),
    yaxis: axis("", { range: [places.length - 0.4, -0.6], tickvals: places, ticktext: names }),
    showlegend: false,
    height: 80 + (8 + 15 * lines) * places.length,
  });
  const spreads = Object.entries(one.percentiles);
  const boxes = spreads.map(([style, five], at) => ({
    type: "box",
    orientation: "h",
    y: [at],
    ...Object.fromEntries(["lowerfence", "q1", "median", "q3", "upperfence"].map((key, n) => [key, [five[n]]])),
    line: { color: data.colours[style], width: 1.5 },
    // Plotly's own would call the whiskers the minimum and the maximum.
    hoverinfo: "skip",
  }));
  const marks = ["5th percentile", "first quartile", "median", "third quartile", "95th percentile"];
  const values = {
    x: spreads.flatMap(([, five]) => five),
    y: spreads.flatMap((_, at) => marks.map(() => at)),
    text: spreads.flatMap(([, five]) => marks.map(() => marks.map((mark, n) => `${mark}: ${+five[n].toPrecision(3)}`).join("<br>"))),
    mode: "markers",
    marker: { opacity: 0 },
    hoverinfo: "text",
  };
  const styles = spreads.map(([style]) => text(short(data.styles[style])));
  draw("distribution", [...boxes, values], {
    xaxis: axis(wrapped(one.unit || one.name, 40)),
    yaxis: axis("", { tickvals: boxes.map((_, at) => at), ticktext: styles, range: [boxes.length - 0.4, -0.6] }),
    showlegend: false,
    hovermode: "closest",
    hoverdistance: 60,
    height: 130 + 36 * boxes.length,
  });
  forSaving.distribution = () => ({
    title: one.words,
    name: one.name,
    notes: "Boxes span the middle half of the segments, and whiskers the 5th to the 95th percentile.",
  });
}

if (byId("width")) {
  keepUp(drawWidth, "width-score");
  const notes = byId("width").parentElement.querySelector("#width ~ .caption").textContent.replace(/\s+/g, " ").trim();
  forSaving.width = () => ({ name: `width-${chosen("width-score")}`, notes });
}
keepUp(drawSegments);
keepUp(drawDescriptors, "descriptor");
byId("separability")?.on("plotly_click", ({ points }) => {
  byId("descriptor").value = points[0].pointIndex;
  drawDescriptors();
});
