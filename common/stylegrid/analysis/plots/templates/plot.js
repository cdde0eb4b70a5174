"use strict";
// Drawing a chart, and saving it.

const INK = "#1d2733";
const SOFT = "#566273";
const LEGEND = { orientation: "h", x: 0, y: 1, yanchor: "bottom", maxheight: 2000, bgcolor: "#ffffff00" };
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross"];

// Plotly reads tags and TeX in its labels, and names are the user's.
const text = (name) => name.replace(/[&<>$]/g, (letter) => `&#${letter.charCodeAt(0)};`);
const axis = (title, more) => ({
  title: { text: title, standoff: 14 },
  automargin: true,
  gridcolor: "#eceff2",
  zeroline: false,
  ticklabelstandoff: 4,
  fixedrange: true,
  ...more,
});

const short = (name, most = narrow.matches ? 22 : 30) => {
  const letters = [...name];
  return letters.length <= most ? name : [...letters.slice(0, most / 2), "…", ...letters.slice(1 - most / 2)].join("");
};
const wrapped = (line, most) => text(line).match(new RegExp(`\\S.{0,${most}}(?=\\s|$)|\\S+`, "g")).join("<br>");
const legendHeight = (entries) => 20 * Math.ceil(entries / (entries > 4 ? 1.5 : 3));
const sweepName = document.querySelector("h1").textContent;
// For a chart that is saved otherwise than it is shown: its traces, title, notes and file name.
const forSaving = {};

function draw(id, traces, layout) {
  const element = byId(id);
  if (!element) return;
  const common = {
    font: { family: getComputedStyle(document.body).fontFamily, color: INK, size: narrow.matches ? 11 : 13 },
    margin: { l: 64, r: 16, t: layout.showlegend === false ? 12 : 32, b: 52 },
    legend: { ...LEGEND },
    hoverlabel: { bgcolor: "#fff", bordercolor: SOFT, font: { color: INK }, align: "left" },
    dragmode: false,
    // Both are given, since Plotly's own resizing forgets the height.
    width: element.clientWidth,
  };
  element.style.height = `${layout.height}px`;
  Plotly.react(id, traces, { ...common, ...layout }, { displayModeBar: false });
}

function save(id, format) {
  const element = byId(id);
  const shown = { traces: element.data, title: element.getAttribute("aria-label"), notes: "", name: id };
  const { traces, title, notes, name } = { ...shown, ...forSaving[id]?.() };
  const [heading, foot] = [wrapped(`${short(sweepName, 60)}: ${title}`, 85), notes && wrapped(notes, 115)];
  const [above, below] = [heading, foot].map((lines) => 22 * lines.split("<br>").length);
  const layout = structuredClone(element.layout);
  Object.assign(layout, {
    width: 900,
    height: Math.max(layout.height, 420) + above + below,
    title: { text: heading, x: 0.01, y: 1, yanchor: "top", yref: "container", pad: { t: 24 }, font: { size: 16 } },
    margin: { l: 72, r: 24, t: layout.margin.t + above + 24, b: 64 + below },
    annotations: [{ text: foot, xref: "paper", yref: "paper", x: 0, y: 0, yanchor: "top", yshift: -62, align: "left", showarrow: false }],
  });
  const filename = `${short(sweepName, 40)}-${name}`.replace(/[^\p{L}\d]+/gu, "-").replace(/^-|-$/g, "");
  const size = { width: layout.width, height: layout.height, scale: format === "png" ? 3 : 1 };
  Plotly.downloadImage({ data: traces, layout }, { format, filename, ...size });
}

for (const button of document.querySelectorAll("[data-chart]")) {
  button.addEventListener("click", () => save(button.dataset.chart, button.dataset.format));
}
