// Names and causes are users' text, so they are only ever set as textContent.

import { Plane } from "./plane.js";

const MOST_CAUSES = 5;
// Seconds without an answer before what is shown counts as old.
const PATIENCE = 6;
const cards = new Map();
let latest = null;
let answeredAt = Date.now();
let trouble = null;
const byId = (id) => document.getElementById(id);

function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function list(parent, tag, texts, className = "") {
  if (parent.textContent === texts.join("")) return;
  const make = (textContent) => Object.assign(document.createElement(tag), { textContent, className });
  parent.replaceChildren(...texts.map(make));
}

function duration(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} minutes` : `${Math.round(seconds / 3600)} hours`;
}

function makeCard() {
  const card = byId("sweep").content.firstElementChild.cloneNode(true);
  return { card, plane: new Plane(card.querySelector("figure")) };
}

// `age` is that of the server's last answer, if it has stopped answering.
function showSweep({ card, plane }, sweep, age) {
  const part = (selector) => card.querySelector(selector);
  // The first notice of a sweep that stands still says for how long.
  const standsStill = sweep.state === "running" && sweep.rate === null && sweep.notices.length > 0;
  const notices = sweep.notices.slice(standsStill ? 1 : 0);
  const old = age !== null ? `Old: last updated ${duration(age)} ago.` : standsStill ? sweep.notices[0] : "";
  const progress = old ? sweep.counts : sweep.progress;
  card.classList.toggle("is-old", Boolean(old));
  card.classList.toggle("has-failures", sweep.state === "done" && sweep.failed > 0);
  part(".old").hidden = !old;
  say(part(".old"), old);
  say(part("h2"), sweep.name);
  say(part(".state"), standsStill ? "not advancing" : sweep.ending);
  say(part(".progress"), progress);
  Object.assign(part("progress"), { max: sweep.total, value: sweep.done + sweep.failed });
  part("progress").setAttribute("aria-label", progress);
  list(part(".notices"), "p", notices, "notice");
  const causes = sweep.failures.map(({ experiments, cause }) => `${experiments} failed: ${cause}`);
  const more = causes.splice(MOST_CAUSES).length;
  list(part(".failures"), "li", more ? [...causes, `and ${more} other causes`] : causes);
  part(".report").href = `report?${new URLSearchParams({ sweep: sweep.name })}`;
  part(".report").hidden = sweep.state === "running" || !sweep.done;
  plane.show(sweep.plane);
}

function show() {
  const { sweeps, workers } = latest ?? { sweeps: [], workers: [] };
  const silence = (Date.now() - answeredAt) / 1000;
  const age = trouble || silence > PATIENCE ? silence : null;
  byId("trouble").hidden = age === null;
  say(byId("trouble"), `${trouble ?? "The server or its database is slow to answer."} Trying again.`);
  const shown = sweeps.map((sweep) => {
    if (!cards.has(sweep.name)) cards.set(sweep.name, makeCard());
    showSweep(cards.get(sweep.name), sweep, age);
    return cards.get(sweep.name).card;
  });
  // Only if the order has changed, since moving a card drops the keyboard's focus.
  const present = [...byId("sweeps").children];
  if (present.length !== shown.length || shown.some((card, at) => card !== present[at])) {
    byId("sweeps").replaceChildren(...shown);
  }
  byId("none").hidden = sweeps.length > 0 || !latest;
  byId("workers").classList.toggle("is-old", age !== null);
  const lines = workers.map(({ name, jobs, refusals }) => [
    `${name}: ${jobs} job${jobs === 1 ? "" : "s"}`,
    ...Object.keys(refusals).map((sweep) => `takes none of ${sweep}`),
  ].join("; "));
  list(byId("workers"), "li", lines.length ? lines : [latest ? "None is running." : "Not known."]);
}

async function refresh() {
  const state = await fetch("sweeps.json", { signal: AbortSignal.timeout(12000) })
    .then((response) => response.json())
    .catch(() => ({ trouble: "The server or its database does not answer." }));
  trouble = state.trouble?.replace(/\.?$/, ".");
  if (!trouble) [latest, answeredAt] = [state, Date.now()];
  show();
  setTimeout(refresh, 1500);
}

refresh();
setInterval(show, 1000);
