"use strict";
// Names and causes are users' text, so they are only ever set as textContent.

const COLOURS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const MOST_CAUSES = 5;
const cards = new Map();
const byId = (id) => document.getElementById(id);

function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function list(parent, tag, texts, className = "") {
  if (parent.textContent === texts.join("")) return;
  const make = (textContent) => Object.assign(document.createElement(tag), { textContent, className });
  parent.replaceChildren(...texts.map(make));
}

function colour(share) {
  const place = share * (COLOURS.length - 1);
  const below = Math.min(Math.floor(place), COLOURS.length - 2);
  const mixed = COLOURS[below].map((low, at) => low + (COLOURS[below + 1][at] - low) * (place - below));
  return `rgb(${mixed.join(",")})`;
}

// Each point is [ω, δ, score], and ω is 0 for whole melodies, which stand at the right.
function drawPlane(figure, points) {
  const axis = (values) => [...new Set(values)].sort((a, b) => a - b);
  const omegas = axis(points.map(([omega]) => omega || Infinity));
  const deltas = axis(points.filter(([omega]) => omega).map(([, delta]) => delta));
  const [columns, rows] = [omegas, deltas].map((side) => new Map(side.map((value, at) => [value, at])));
  const scores = axis(points.map(([, , score]) => score).filter((score) => score !== null));
  const [low, high] = [scores[0], scores.at(-1)];
  const canvas = figure.querySelector("canvas");
  [canvas.width, canvas.height] = [omegas.length, Math.max(deltas.length, 1)];
  const pen = canvas.getContext("2d");
  for (const [omega, delta, score] of points) {
    pen.fillStyle = score === null ? "#cfd5dc" : colour(high > low ? (score - low) / (high - low) : 1);
    if (omega) pen.fillRect(columns.get(omega), canvas.height - 1 - rows.get(delta), 1, 1);
    else pen.fillRect(omegas.length - 1, 0, 1, canvas.height);
  }
  const named = (value) => (value === Infinity ? "whole" : +value.toFixed(2));
  const span = (values) => [...new Set([values[0], values.at(-1)].map(named))].join(" to ");
  const percent = (score) => `${Math.round(100 * score)}%`;
  say(figure.querySelector("figcaption"), [
    `Across: window width ω, ${span(omegas)}.`,
    deltas.length ? `Up: shift δ, ${span(deltas)}.` : "",
    scores.length ? `Mean balanced accuracy from ${percent(low)} (purple) to ${percent(high)} (yellow).` : "",
    "Grey has no score yet.",
  ].join(" "));
}

function showSweep(card, sweep) {
  const part = (selector) => card.querySelector(selector);
  say(part("h2"), sweep.name);
  say(part(".state"), sweep.state);
  say(part(".progress"), sweep.progress);
  Object.assign(part("progress"), { max: sweep.total, value: sweep.done + sweep.failed });
  part("progress").setAttribute("aria-label", sweep.progress);
  list(part(".notices"), "p", sweep.notices, "notice");
  const causes = sweep.failures.map(({ experiments, cause }) => `${experiments} failed: ${cause}`);
  const more = causes.splice(MOST_CAUSES).length;
  list(part(".failures"), "li", more ? [...causes, `and ${more} other causes`] : causes);
  part(".report").href = `report?${new URLSearchParams({ sweep: sweep.name })}`;
  part(".report").hidden = sweep.state === "running" || !sweep.done;
  drawPlane(part("figure"), sweep.plane);
}

function show({ sweeps, workers }) {
  const shown = sweeps.map((sweep) => {
    if (!cards.has(sweep.name)) cards.set(sweep.name, byId("sweep").content.firstElementChild.cloneNode(true));
    showSweep(cards.get(sweep.name), sweep);
    return cards.get(sweep.name);
  });
  // Only if the order has changed, since moving a card drops the keyboard's focus.
  const present = [...byId("sweeps").children];
  if (present.length !== shown.length || shown.some((card, at) => card !== present[at])) {
    byId("sweeps").replaceChildren(...shown);
  }
  byId("none").hidden = sweeps.length > 0;
  const lines = workers.map(({ name, jobs, refusals }) => [
    `${name}: ${jobs} job${jobs === 1 ? "" : "s"}`,
    ...Object.keys(refusals).map((sweep) => `takes none of ${sweep}`),
  ].join("; "));
  list(byId("workers"), "li", lines.length ? lines : ["None is running."]);
}

async function refresh() {
  const state = await fetch("sweeps.json", { signal: AbortSignal.timeout(12000) })
    .then((response) => response.json())
    .catch(() => ({ trouble: "The server or its database does not answer." }));
  byId("trouble").hidden = !state.trouble;
  if (state.trouble) say(byId("trouble"), `${state.trouble} Trying again.`);
  else show(state);
  setTimeout(refresh, 1500);
}

refresh();
