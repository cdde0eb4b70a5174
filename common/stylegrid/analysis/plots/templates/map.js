"use strict";
// The map of the pieces.

function drawMap() {
  const { names, x, y, colours, sources, styles, of } = data.map;
  const isNew = of.styles.map((style) => style < 0);
  const by = byId("map-colour").value;
  const trace = (kept, more) => {
    const own = names.map((_, at) => at).filter(kept);
    const told = (at) => [names[at], styles[of.styles[at]], sources[of.sources[at]]];
    const hovertext = own.map((at) => told(at).filter(Boolean).map((line) => text(short(line, narrow.matches ? 40 : 90))).join("<br>"));
    return { x: own.map((at) => x[at]), y: own.map((at) => y[at]), mode: "markers", hoverinfo: "text", hovertext, ...more };
  };
  const size = (names.length > 600 ? 5 : 8) - narrow.matches;
  const traces = data.map[by].map((label, number) =>
    trace((at) => of[by][at] === number && !isNew[at], {
      name: text(short(label)),
      marker: { color: colours[number], symbol: SYMBOLS[number % SYMBOLS.length], size, opacity: 0.75 },
    }),
  );
  const star = { symbol: "star", size: 15, color: "#fff", line: { color: INK, width: 1.5 } };
  traces.push(trace((at) => isNew[at], { name: byId("verdicts") ? "classified here" : "doubtful", marker: star }));
  const bare = { showticklabels: false, showgrid: false, showline: true, mirror: true, linecolor: "#b9c1cb", fixedrange: narrow.matches };
  draw("map", traces, {
    xaxis: axis("", bare),
    yaxis: axis("", bare),
    dragmode: narrow.matches ? false : "zoom",
    legend: { ...LEGEND, itemsizing: "constant" },
    hovermode: "closest",
    margin: { l: 2, r: 2, t: 32, b: 4 },
    height: (narrow.matches ? 360 : 520) + legendHeight(traces.length / (narrow.matches ? 1.4 : 3)),
  });
  byId("map-reset").hidden = true;
}

if (byId("map")) {
  keepUp(drawMap, "map-colour");
  byId("map").on("plotly_relayout", () => (byId("map-reset").hidden = byId("map").layout.xaxis.autorange && byId("map").layout.yaxis.autorange));
  byId("map-reset").addEventListener("click", drawMap);
  forSaving.map = () => ({ notes: byId("map-caption").textContent });
}
