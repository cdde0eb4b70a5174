"use strict";
// The ω-δ plane.

const VIRIDIS = [[68, 1, 84], [72, 40, 120], [62, 73, 137], [49, 104, 142], [38, 130, 142], [31, 158, 137], [53, 183, 121], [110, 206, 88], [181, 222, 43], [253, 231, 37]];
const SHADES = 128;

const shownPlane = () => data.planes[`${byId("plane-model").value},${byId("plane-classifier").value}`];

function scoreAt(name, point) {
  const value = shownPlane().scores[name][point];
  return value === null || value === undefined ? null : value / 1000;
}

function placeAt(x, y) {
  const omega = data.omega.labels[x];
  return omega === "whole" ? "whole melodies" : `ω = ${omega}, δ = ${data.delta.labels[y]}`;
}

function linesAt(x, y) {
  const point = data.cells[y][x];
  if (scoreAt("accuracy", point) === null) return [placeAt(x, y), point < 0 ? "not in the sweep" : "no score"];
  const scores = Object.entries(data.scoreNames).map(([name, label]) => `${label}: ${percent(scoreAt(name, point))}`);
  return [placeAt(x, y), ...scores, `${data.segments[point].toLocaleString("en")} segments`];
}

function readPlane() {
  byId("reading").textContent = linesAt(+byId("read-omega").value, +byId("read-delta").value).join(" · ");
}

function viridis(share) {
  const place = share * (VIRIDIS.length - 1);
  const below = Math.min(Math.floor(place), VIRIDIS.length - 2);
  return `rgb(${VIRIDIS[below].map((low, at) => Math.round(low + (VIRIDIS[below + 1][at] - low) * (place - below)))})`;
}

// A heat map is an image, which blurs outside a browser. These are the same cells as shapes.
function asShapes({ z, zmin, zmax, colorscale, colorbar }) {
  const shades = Array.from({ length: SHADES }, (_, at) => {
    const color = viridis(at / (SHADES - 1));
    return { x: [], y: [], mode: "lines", fill: "toself", fillcolor: color, line: { color, width: 0.4 } };
  });
  z.forEach((row, y) =>
    row.forEach((value, x) => {
      if (value === null) return;
      const shade = shades[Math.round((SHADES - 1) * Math.min(Math.max((value - zmin) / (zmax - zmin), 0), 1))];
      shade.x.push(x - 0.5, x + 0.5, x + 0.5, x - 0.5, x - 0.5, null);
      shade.y.push(y - 0.5, y - 0.5, y + 0.5, y + 0.5, y - 0.5, null);
    }),
  );
  const marker = { color: [zmin], cmin: zmin, cmax: zmax, colorscale, colorbar, showscale: true, opacity: 0 };
  return [...shades.filter((shade) => shade.x.length), { x: [0], y: [0], mode: "markers", marker }];
}

function drawPlane() {
  const [score, plane] = [byId("plane-score").value, shownPlane()];
  // Only balanced accuracy has intervals to say what is worse.
  const worse = new Set(score === "balanced_accuracy" ? plane.worse : []);
  const [low, high] = plane.ranges[score];
  const hatches = ["#ffffffb0", "#00000090"].map((color) => ({ x: [], y: [], mode: "lines", line: { color, width: 1 } }));
  const z = data.cells.map((row) => row.map((point) => scoreAt(score, point)));
  let best = null;
  const hover = data.cells.map((row, y) =>
    row.map((point, x) => {
      if (z[y][x] === null) return "";
      if (worse.has(point)) {
        const strokes = hatches[Number(z[y][x] > (low + high) / 2)];
        strokes.x.push(x - 0.5, x + 0.5, null);
        strokes.y.push(y - 0.5, y + 0.5, null);
      }
      if (point === plane.best[score]) best ??= { x, y };
      return linesAt(x, y).join("<br>");
    }),
  );
  const ticks = ({ labels, ticks }) => {
    const kept = ticks.filter((_, at) => !narrow.matches || ticks.length < 7 || (ticks.length - at) % 2);
    const look = { showgrid: false, ticks: "outside", ticklabelstandoff: 0, tickcolor: "#b9c1cb", tickangle: 0 };
    return { tickvals: kept, ticktext: kept.map((at) => labels[at]), range: [-0.5, labels.length - 0.5], ...look };
  };
  const isClipped = z.flat().some((value) => value !== null && value < low - 0.0005);
  const levels = [0, 0.25, 0.5, 0.75, 1].map((share) => low + share * (high - low));
  const heat = {
    type: "heatmap",
    z,
    text: hover,
    hoverinfo: "text",
    hoverongaps: false,
    colorscale: VIRIDIS.map((colour, at) => [at / (VIRIDIS.length - 1), `rgb(${colour})`]),
    zmin: low,
    zmax: high,
    colorbar: {
      title: { text: narrow.matches ? "" : data.scoreNames[score], side: "right" },
      tickvals: levels,
      ticktext: levels.map((level, at) => (isClipped && !at ? "≤ " : "") + percent(level)),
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
  const marks = [...hatches, star].map((trace) => ({ ...trace, hoverinfo: "skip" }));
  draw("plane", [heat, ...marks], {
    xaxis: axis(WIDTH_TITLE, ticks(data.omega)),
    yaxis: axis("Shift δ (bars)", ticks(data.delta)),
    showlegend: false,
    ...(narrow.matches && { margin: { l: 48, r: 56, t: 12, b: 52 } }),
    height: narrow.matches ? 300 : Math.min(460, 220 + 30 * data.cells.length),
  });

  const named = (kind) => (byId(`plane-${kind}`).value === "all" ? `the mean of all ${kind}s` : `${kind} ${chosen(`plane-${kind}`)}`);
  const title = `${data.scoreNames[score]} for ${named("model")} and ${named("classifier")}`;
  const notes = [];
  if (best) {
    const floor = score === "accuracy" ? `its baseline is ${percent(scoreAt("baseline", plane.best[score]))}` : `chance is ${percent(data.chance)}`;
    notes.push(`The star is the best: ${percent(z[best.y][best.x])} for ${placeAt(best.x, best.y)}, where ${floor}.`);
  }
  if (best && score === "balanced_accuracy") {
    notes.push(worse.size ? "Hatched points are measurably worse; the rest cannot be told from it." : "No point is measurably worse.");
  }
  if (isClipped) notes.push(`Scores under ${percent(low)} all have the darkest colour.`);
  if (z.flat().every((value) => value === null)) notes.push("No experiment of this choice has a score.");
  byId("plane-caption").textContent = `${title}. ${notes.join(" ")}`;
  const name = ["plane", ...["score", "model", "classifier"].map((kind) => chosen(`plane-${kind}`))].join("-");
  forSaving.plane = () => ({ traces: [...asShapes(heat), ...marks], title, notes: notes.join(" "), name });
  readPlane();
}

if (byId("plane")) {
  keepUp(drawPlane, "plane-score", "plane-model", "plane-classifier");
  keepUp(readPlane, "read-omega", "read-delta");
  byId("plane").on("plotly_click", ({ points }) => {
    [byId("read-omega").value, byId("read-delta").value] = [points[0].x, points[0].y];
    readPlane();
  });
}
