"use strict";
// The table of every file, and piano rolls.

const STEPS_IN_A_BAR = 96;
const PAGE = 15;
const order = { column: 3, sign: 1, shown: PAGE };

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// `shade(bar)` is from 0 to 1.
function pianoRoll({ numbers, notes }, perRow, width, shade) {
  const pitches = notes.filter((_, at) => at % 3 === 2);
  const [top, bottom] = [Math.max, Math.min].map((pick) => pitches.reduce((a, b) => pick(a, b), pitches[0] ?? 60));
  const height = 3 * (top - bottom + 2);
  const [barWidth, rows] = [width / perRow, []];
  for (let first = 0; first < numbers.length; first += perRow) {
    const row = shape("svg", { viewBox: `0 0 ${width} ${height + 14}`, role: "img", "aria-label": `Piano roll from bar ${numbers[first]}` });
    numbers.slice(first, first + perRow).forEach((number, at) => {
      const x = at * barWidth;
      row.append(shape("rect", { x, width: barWidth, height, fill: "#e69f00", "fill-opacity": 0.4 * shade(first + at), stroke: "#dfe3e8" }));
      if (barWidth > 25 || at % 4 === 0) row.append(shape("text", { x: x + 2, y: height + 11 }, number));
    });
    let path = "";
    for (let at = 0; at < notes.length; at += 3) {
      const [from, to] = [notes[at], notes[at] + notes[at + 1]].map((step) => (step / STEPS_IN_A_BAR - first) * barWidth);
      if (to > 0 && from < width) path += `M${from} ${3 * (top - notes[at + 2] + 1)}H${Math.max(to - 0.7, from + 0.7)}`;
    }
    row.append(shape("path", { d: path, stroke: "#14557b", "stroke-width": 3 }));
    rows.push(row);
  }
  return make("div", { className: "roll" }, ...rows);
}

function mistake(file, outcomes) {
  const given = outcomes.given[file].toSorted((a, b) => b[1] - a[1]);
  const parts = [make("p", {}, `Its tested segments were taken for: ${given.map(([style, count]) => `${count} ${data.styles[style]}`).join(", ")}.`)];
  const [why, roll, shades] = [outcomes.why[file], data.rolls[file], outcomes.shades[file]];
  if (why?.reasons.length) {
    const reasons = why.reasons.map(([words, bars]) => make("li", {}, words, ...(bars ? [make("small", {}, ` bars ${bars}`)] : [])));
    parts.push(make("p", {}, `What spoke most for ${why.taken} against ${data.styles[data.labels[file]]}:`), make("ol", {}, ...reasons));
  } else {
    const cause = why ? "no one descriptor decided it" : (outcomes.shortfall ?? "they are worked out only for the worst mistakes");
    parts.push(make("p", {}, `No reasons are shown: ${cause}.`));
  }
  if (roll) parts.push(pianoRoll(roll, ...(narrow.matches ? [8, 400] : [16, 1000]), (bar) => (shades?.[bar] ?? 0) / 9));
  const note = roll ? shades && "The darker a bar, the more of the segments over it are wrong." : "The page has no room for its piano roll.";
  return make("td", { colSpan: 5 }, ...parts, make("small", {}, note || ""));
}

function fileRow({ file, cells, right }, outcomes) {
  const [name, ...others] = cells;
  const texts = [...others.slice(0, 2), right === null ? "–" : `${Math.round(100 * right)}%`, others[3]];
  const isWrong = right !== null && right < 1;
  const opener = make(isWrong ? "button" : "span", {}, name);
  const row = make("tr", {}, make("th", {}, opener), ...texts.map((cell) => make("td", {}, cell)));
  [...row.cells].forEach((cell, at) => (cell.dataset.heading = byId("files").tHead.rows[0].cells[at].textContent));
  if (isWrong) {
    opener.ariaExpanded = "false";
    opener.addEventListener("click", () => {
      opener.ariaExpanded = String(opener.ariaExpanded === "false");
      if (opener.ariaExpanded === "false") row.nextSibling.remove();
      else row.after(make("tr", { className: "opened" }, mistake(file, outcomes)));
    });
  }
  return row;
}

function showFiles() {
  const outcomes = data.outcomes[byId("mistakes-of").value];
  const all = data.files.map((name, file) => {
    const [given, label] = [outcomes.given[file], data.labels[file]];
    const total = given.reduce((sum, [, count]) => sum + count, 0);
    const right = total ? (given.find(([style]) => style === label)?.[1] ?? 0) / total : null;
    // As in the vote, a tie goes to the first style.
    const most = given.reduce((best, one) => (one[1] > best[1] ? one : best), given[0]);
    const bars = right !== null && right < 1 ? (outcomes.bars[file] ?? "not worked out") : "";
    return { file, right, cells: [name, data.styles[label], most ? data.styles[most[0]] : "not tested", right ?? 2, bars] };
  });
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const found = all.filter(({ cells }) => words.every((word) => cells.slice(0, 3).join("\n").toLowerCase().includes(word)));
  const alphabet = new Intl.Collator("en", { numeric: true });
  const compare = order.column === 3 ? (a, b) => a - b : alphabet.compare;
  found.sort((a, b) => order.sign * compare(a.cells[order.column], b.cells[order.column]));
  byId("files").tBodies[0].replaceChildren(...found.slice(0, order.shown).map((one) => fileRow(one, outcomes)));
  [...byId("files").tHead.rows[0].cells].forEach((cell, at) => {
    cell.ariaSort = at === order.column ? (order.sign > 0 ? "ascending" : "descending") : null;
  });
  const count = (rows) => rows.length.toLocaleString("en");
  const [tested, wrong] = [(one) => one.right !== null, (one) => one.right !== null && one.right < 1].map((test) => all.filter(test));
  byId("file-count").textContent =
    `Showing ${count(found.slice(0, order.shown))} of ${count(found)} files. Of ${count(tested)} tested, ${count(wrong)} ` +
    `${wrong.length === 1 ? "has" : "have"} a wrong segment.${wrong.length ? " Open one to see where and why." : ""}`;
  byId("more").hidden = found.length <= order.shown;
}

let experiment;
keepUp(() => {
  if (experiment === (experiment = +byId("mistakes-of").value)) return;
  document.querySelectorAll(".mistakes").forEach((part, at) => (part.hidden = at !== experiment));
  fitTables();
  showFiles();
}, "mistakes-of");
byId("search").addEventListener("input", showFiles);
byId("more").addEventListener("click", () => {
  order.shown *= 4;
  showFiles();
});
byId("files").querySelectorAll("thead button").forEach((button, column) => {
  button.addEventListener("click", () => {
    Object.assign(order, { column, sign: order.column === column ? -order.sign : 1 });
    showFiles();
  });
});
document.querySelectorAll(".examples .roll").forEach((place, at) => {
  const example = data.examples[at];
  place.replaceWith(pianoRoll(example, example.numbers.length, 480, (bar) => example.marked.includes(example.first + bar) / 2));
});
