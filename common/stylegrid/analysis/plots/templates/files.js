"use strict";
// The table of every file.

const PAGE = 15;
const order = { column: 3, sign: 1, shown: PAGE };

function mistake(file, name, outcomes) {
  const given = outcomes.given[file].toSorted((a, b) => b[1] - a[1]);
  const parts = [make("p", {}, `Its tested segments were taken for: ${given.map(([style, count]) => `${count} ${data.styles[style]}`).join(", ")}.`)];
  const reasons = byId(`why-${byId("mistakes-of").value}-${file}`);
  if (reasons) parts.push(reasons.content.cloneNode(true));
  else if (outcomes.shortfall) parts.push(make("p", {}, `No reasons are shown: ${outcomes.shortfall}.`));
  else {
    const option = make("code", {}, `stylegrid report ${data.sweep} --explain='${name.replaceAll("'", "'\\''")}'`);
    parts.push(make("p", {}, "A page has room for the reasons of only some mistakes. For this one’s, run ", option, " on the same database."));
  }
  return make("td", { colSpan: 5 }, ...parts);
}

function fileRow({ file, cells, right, hasReasons }, outcomes) {
  const [name, ...others] = cells;
  const texts = [...others.slice(0, 2), right === null ? "–" : `${Math.round(100 * right)}%`, others[3]];
  const isWrong = right !== null && right < 1;
  const opener = make(isWrong ? "button" : "span", {}, name);
  const row = make("tr", {}, make("th", {}, opener, ...(hasReasons ? [" ", make("mark", {}, "with reasons")] : [])), ...texts.map((cell) => make("td", {}, cell)));
  [...row.cells].forEach((cell, at) => (cell.dataset.heading = byId("files").tHead.rows[0].cells[at].textContent));
  if (isWrong) {
    opener.ariaExpanded = "false";
    opener.addEventListener("click", () => {
      opener.ariaExpanded = String(opener.ariaExpanded === "false");
      if (opener.ariaExpanded === "false") row.nextSibling.remove();
      else row.after(make("tr", { className: "opened" }, mistake(file, name, outcomes)));
      showExamples();
    });
  }
  return row;
}

function showFiles() {
  const outcomes = data.outcomes[byId("mistakes-of").value];
  const all = data.files.map(([file, name, label]) => {
    const given = outcomes.given[file];
    const total = given.reduce((sum, [, count]) => sum + count, 0);
    const right = total ? (given.find(([style]) => style === label)?.[1] ?? 0) / total : null;
    // As in the vote, a tie goes to the first style.
    const most = given.reduce((best, one) => (one[1] > best[1] ? one : best), given[0]);
    const bars = right !== null && right < 1 ? (outcomes.bars[file] ?? "not worked out") : "";
    const hasReasons = outcomes.explained.includes(file);
    return { file, right, hasReasons, cells: [name, data.styles[label], most ? data.styles[most[0]] : "not tested", right ?? 2, bars] };
  });
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const found = all.filter(({ cells }) => words.every((word) => cells.slice(0, 3).join("\n").toLowerCase().includes(word)));
  const alphabet = new Intl.Collator("en", { numeric: true });
  const compare = order.column === 3 ? (a, b) => a - b : alphabet.compare;
  const rank = (one) => (one.hasReasons ? outcomes.explained.indexOf(one.file) : all.length);
  found.sort((a, b) => order.sign * compare(a.cells[order.column], b.cells[order.column]) || rank(a) - rank(b));
  byId("files").tBodies[0].replaceChildren(...found.slice(0, order.shown).map((one) => fileRow(one, outcomes)));
  [...byId("files").tHead.rows[0].cells].forEach((cell, at) => {
    cell.ariaSort = at === order.column ? (order.sign > 0 ? "ascending" : "descending") : null;
  });
  const count = (rows) => (rows.length ?? rows).toLocaleString("en");
  byId("file-count").textContent =
    `Showing ${count(found.slice(0, order.shown))} of ${count(found)} files. Of ${count(outcomes.tested)} tested, ${count(outcomes.wrong)} ` +
    `${outcomes.wrong === 1 ? "has" : "have"} a wrong segment.` +
    (data.unlisted ? ` The table leaves out ${count(data.unlisted)} files, and keeps the best experiment’s mistakes first: “stylegrid export --per file” has all.` : "") +
    (outcomes.explained.length ? ` Reasons are shown for ${count(outcomes.explained)}, taken from each style and source in turn.` : "");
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
