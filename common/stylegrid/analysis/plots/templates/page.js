"use strict";
// What the other scripts share, and the page's own behaviour. Names are users' text, and never markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const narrow = matchMedia("(max-width: 44rem)");
const percent = (share) => `${(share * 100).toFixed(1)}%`;
const chosen = (id) => byId(id).selectedOptions[0].text;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Runs `update` now, when a control changes, and when the width does.
function keepUp(update, ...controls) {
  for (const id of controls) byId(id)?.addEventListener("change", update);
  let width = document.body.clientWidth;
  addEventListener("resize", () => {
    if (width !== (width = document.body.clientWidth)) update();
  });
  // A browser may restore the menus' choices after the scripts have run.
  const choices = () => controls.map((id) => byId(id)?.value).join();
  const drawn = choices();
  addEventListener("pageshow", () => setTimeout(() => choices() !== drawn && update()));
  update();
}

// A table that is too wide for the screen becomes a list, with its headings beside the values.
function fitTables() {
  for (const table of document.querySelectorAll(".scroll table:not(details:not([open]) table)")) {
    const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.replace(/\s+/g, " "));
    for (const cell of table.querySelectorAll("tbody td")) cell.dataset.heading = headings[cell.cellIndex];
    table.classList.remove("stacked");
    table.classList.toggle("stacked", table.offsetWidth > table.parentElement.clientWidth + 1);
  }
}

// Each term's first use in a block shows its meaning when it is pointed at, touched or focused.
function markTerms() {
  const terms = [...byId("terms").querySelectorAll("dt")];
  const meanings = new Map(terms.map((term) => [term.textContent.toLowerCase(), term.nextElementSibling.textContent]));
  const choices = [...meanings.keys()].sort((a, b) => b.length - a.length);
  const escaped = choices.map((term) => term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll(" ", "\\s+"));
  const pattern = new RegExp(`(?<![\\p{L}\\d_-])(${escaped.join("|")})s?(?![\\p{L}\\d_])`, "giu");
  const blocks = ".lede, #headline p, #answers article, section > p:not([id]), #comparisons table, #best table";
  for (const block of document.querySelectorAll(blocks)) {
    const seen = new Set();
    const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) if (!walker.currentNode.parentElement.closest("h2")) nodes.push(walker.currentNode);
    for (const node of nodes) {
      const firsts = [...node.data.matchAll(pattern)]
        .map((found) => [found, found[1].toLowerCase().replace(/\s+/g, " ")])
        .filter(([, term]) => meanings.has(term) && !seen.has(term) && seen.add(term));
      for (const [found, term] of firsts.reverse()) {
        const word = node.splitText(found.index);
        word.splitText(found[0].length);
        const marked = make("abbr", { tabIndex: 0, title: meanings.get(term) }, found[0]);
        word.replaceWith(marked);
      }
    }
  }
  addEventListener("keydown", ({ key }) => key === "Escape" && (byId("meaning").hidden = true));
  for (const event of ["focusin", "focusout", "pointerover"]) {
    addEventListener(event, ({ target }) => {
      const term = event !== "focusout" && target.closest?.("abbr");
      byId("meaning").hidden = !term;
      if (!term) return;
      byId("meaning").replaceChildren(make("b", {}, `${term.textContent}: `), term.title);
      // In the half of the screen where the term is not, once that has scrolled into view.
      requestAnimationFrame(() => byId("meaning").classList.toggle("above", term.getBoundingClientRect().top > innerHeight / 2));
    });
  }
}

// Examples are gzipped to keep the page small, and are unpacked once they can be seen.
function showExamples() {
  document.querySelectorAll("img[data-svg]:not(details:not([open]) img)").forEach(async (image) => {
    const packed = new Blob([Uint8Array.from(atob(image.dataset.svg), (letter) => letter.charCodeAt(0))]);
    delete image.dataset.svg;
    const svg = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).text();
    image.src = image.parentElement.querySelector("a").href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  });
}

for (const button of document.querySelectorAll(".copy")) {
  button.addEventListener("click", () => {
    const text = button.closest("details").querySelector("pre");
    // It stays selected, for a browser that gives a page no clipboard.
    getSelection().selectAllChildren(text);
    navigator.clipboard?.writeText(text.textContent).then(() => (button.textContent = "Copied"), () => {});
  });
}
if (byId("terms")) markTerms();
showExamples();
keepUp(fitTables);
for (const update of [showExamples, fitTables]) addEventListener("toggle", update, true);
