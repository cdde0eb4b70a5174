// The ω-δ plane of one sweep. A point is [ω, δ, value]: a score, or why there is none.
// Whole pieces have no ω or δ, and fill a column at the right.

const SCALE = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const NO_SCORE = {
  unfinished: ["#cfd5dc", "not finished"],
  failed: ["#d9705c", "experiments failed"],
  unscored: ["#8a7f70", "too few notes to score"],
};
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const percent = (score, digits = 0) => `${(100 * score).toFixed(digits)}%`;
const named = (value) => (value === Infinity ? "whole" : String(+value.toFixed(2)));
const ascending = (values) => [...new Set(values)].sort((a, b) => a - b);
const within = (index, values) => Math.max(0, Math.min(index, values.length - 1));

function element(tag, text, style = {}, className = "") {
  const made = Object.assign(document.createElement(tag), { textContent: text, className });
  Object.assign(made.style, style);
  return made;
}

function colour(share) {
  const place = share * (SCALE.length - 1);
  const below = Math.min(Math.floor(place), SCALE.length - 2);
  return `rgb(${SCALE[below].map((low, at) => low + (SCALE[below + 1][at] - low) * (place - below))})`;
}

// The indices of as many values as fit, counted back from the last so that it has a tick.
function ticks(values, pixels, apart) {
  const needed = (apart * values.length) / pixels;
  const step = [1, 2, 5, 10, 20, 25, 50].find((one) => one >= needed) ?? Math.ceil(needed);
  const last = values.length - 1;
  return [...values.keys()].filter((at) => (last - at) % step === 0);
}

export class Plane {
  #figure;
  #points = [];
  #chosen = null;

  constructor(figure) {
    this.#figure = figure;
    const cells = this.#part(".cells");
    const point = ({ clientX, clientY }) => {
      const box = cells.getBoundingClientRect();
      const across = ((clientX - box.left) / box.width) * this.omegas.length;
      const up = ((box.bottom - clientY) / box.height) * this.deltas.length;
      this.#choose(Math.floor(across), Math.floor(up));
    };
    cells.addEventListener("pointermove", point);
    cells.addEventListener("pointerdown", point);
    cells.addEventListener("keydown", (event) => {
      if (!STEPS[event.key]) return;
      event.preventDefault();
      this.#choose(...(this.#chosen?.map((at, side) => at + STEPS[event.key][side]) ?? [0, 0]));
    });
    new ResizeObserver(() => this.#draw()).observe(cells);
  }

  show(points) {
    if (points === this.#points || String(points) === String(this.#points)) return;
    this.#points = points;
    this.omegas = ascending(points.map(([omega]) => omega ?? Infinity));
    this.deltas = ascending(points.map(([, delta]) => delta).filter((delta) => delta !== null));
    this.#draw();
  }

  #part(selector) {
    return this.#figure.querySelector(selector);
  }

  #draw() {
    const { omegas, deltas } = this;
    const { clientWidth: width, clientHeight: height } = this.#part(".cells");
    const [columns, rows] = [omegas, deltas].map((side) => new Map(side.map((value, at) => [value, at])));
    const scores = ascending(this.#points.map(([, , value]) => value).filter((value) => !NO_SCORE[value]));
    const [low, high] = [scores[0], scores.at(-1)];
    const canvas = this.#part("canvas");
    [canvas.width, canvas.height] = [omegas.length, Math.max(deltas.length, 1)];
    const left = (column) => percent((column + 0.5) / canvas.width, 2);
    const top = (row) => percent(1 - (row + 0.5) / canvas.height, 2);
    const [pen, labels] = [canvas.getContext("2d"), []];
    const hasRoom = width / canvas.width >= 30 && height / canvas.height >= 14;
    for (const [omega, delta, value] of this.#points) {
      const share = high > low ? (value - low) / (high - low) : 0.5;
      const [column, row] = [columns.get(omega ?? Infinity), rows.get(delta)];
      pen.fillStyle = NO_SCORE[value]?.[0] ?? colour(share);
      if (omega === null) pen.fillRect(column, 0, 1, canvas.height);
      else pen.fillRect(column, canvas.height - 1 - row, 1, 1);
      if (hasRoom && !NO_SCORE[value]) {
        const place = { left: left(column), top: omega === null ? "50%" : top(row) };
        labels.push(element("span", percent(value), place, share < 0.4 ? "on-dark" : ""));
      }
    }
    this.#part(".values").replaceChildren(...labels);
    this.#part(".x-ticks").replaceChildren(
      ...ticks(omegas, width, 32).map((at) => element("span", named(omegas[at]), { left: left(at) })),
    );
    this.#part(".y-ticks").replaceChildren(
      ...ticks(deltas, height, 15).map((at) => element("span", named(deltas[at]), { top: top(at) })),
    );
    this.#part(".y-title").hidden = !deltas.length;
    this.#drawKey(low, high);
    if (this.#chosen) this.#choose(...this.#chosen);
    else this.#part(".reading").textContent = "Point at a window for its score.";
  }

  #drawKey(low, high) {
    const entry = (before, background, after, className) => {
      const made = element("span", before, {}, className);
      made.append(element("i", "", { background }), after);
      return made;
    };
    const values = new Set(this.#points.map(([, , value]) => value));
    const entries = Object.keys(NO_SCORE).filter((why) => values.has(why)).map((why) => entry("", ...NO_SCORE[why]));
    const scale = `linear-gradient(to right, ${SCALE.map((rgb) => `rgb(${rgb})`)})`;
    if (high > low) entries.unshift(entry(percent(low, 1), scale, percent(high, 1), "scale"));
    else if (low !== undefined) entries.unshift(entry("", colour(0.5), percent(low, 1)));
    if (low !== undefined) entries.unshift(element("span", "Mean balanced accuracy"));
    this.#part(".key").replaceChildren(...entries);
  }

  #choose(across, up) {
    const { omegas, deltas } = this;
    const [column, row] = (this.#chosen = [within(across, omegas), within(up, deltas)]);
    const isWhole = omegas[column] === Infinity;
    const isHere = ([omega, delta]) => (isWhole ? omega === null : omega === omegas[column] && delta === deltas[row]);
    const value = this.#points.find(isHere)?.[2];
    const place = isWhole ? "Whole pieces" : `ω = ${named(omegas[column])}, δ = ${named(deltas[row])}`;
    const said = value === undefined ? "not in this sweep" : (NO_SCORE[value]?.[1] ?? percent(value, 1));
    this.#part(".reading").textContent = `${place}: ${said}`;
    this.#part(".cursor").hidden = false;
    Object.assign(this.#part(".cursor").style, {
      left: percent(column / omegas.length, 2),
      width: percent(1 / omegas.length, 2),
      bottom: isWhole ? 0 : percent(row / deltas.length, 2),
      height: isWhole ? "100%" : percent(1 / deltas.length, 2),
    });
  }
}
