"use strict";
// The evidence along each piece, drawn when the piece is opened.

function drawAlong(number) {
  const { name, places, axis: title, shares, sides, weights } = data.along[number];
  const x = places.map((_, at) => at);
  const look = (style) => ({ x, name: text(short(style)), text: places, textposition: "none", marker: { color: data.colours[data.styles.indexOf(style)] } });
  const traces = shares
    ? data.styles.map((style, at) => ({ ...look(style), y: shares[at], hovertemplate: `${title} %{text}: %{y:.0%}` }))
    : sides.map((style, at) => ({ ...look(style), y: weights.map((weight) => (weight < 0 === Boolean(at) ? weight : 0)), hovertemplate: `${title} %{text}` }));
  const step = Math.ceil(x.length / (narrow.matches ? 6 : 16));
  const ticks = x.filter((at) => at % step === 0);
  draw(`along-${number}`, traces.map((trace) => ({ ...trace, type: "bar" })), {
    xaxis: axis(new Set(places).size < places.length ? `${title}, in the order of playing` : title, { tickvals: ticks, ticktext: ticks.map((at) => places[at]), ticks: "outside", tickangle: 0 }),
    yaxis: shares ? axis("Probability", { range: [0, 1], tickformat: ".0%" }) : axis("Weight", { showticklabels: false }),
    barmode: "relative",
    bargap: shares ? 0 : 0.15,
    height: 220 + legendHeight(traces.length),
  });
  const notes = byId(`along-${number}`)?.parentElement.querySelector(".chart ~ .caption").textContent.replace(/\s+/g, " ").trim();
  forSaving[`along-${number}`] = () => ({ title: short(name, 70), name: short(name, 60), notes });
}

function drawOpenPieces() {
  for (const piece of document.querySelectorAll(".piece[open]")) drawAlong(piece.dataset.number);
}

function openLinkedPiece() {
  byId(location.hash.slice(1))?.closest("details")?.setAttribute("open", "");
}

for (const piece of document.querySelectorAll(".piece")) {
  piece.addEventListener("toggle", () => piece.open && drawAlong(piece.dataset.number));
}
addEventListener("hashchange", openLinkedPiece);
openLinkedPiece();
keepUp(drawOpenPieces);
