// The live page: cameras, curves, gauges and the nodes' health.
import { drawChart } from "./chart.js";
import { element, percent, setText } from "./dom.js";

const STALE_PICTURE_MS = 1500;
const LONG_SILENCE_S = 10;
const LOW_DISK_BYTES = 1e9;
const NEAR_LIMIT = 0.75;

export function mount(section, link) {
  const find = (selector) => section.querySelector(selector);
  const views = new Map();
  let forceLimit;

  for (const button of section.querySelectorAll("[data-press]")) {
    button.addEventListener("click", () => link.press(button.dataset.press));
  }
  link.on("settings", ({ cameras, force_limit_n }) => {
    forceLimit = force_limit_n;
    for (const name of cameras) views.set(name, new View(name));
    find(".cameras").replaceChildren(...[...views.values()].map((view) => view.figure));
  });
  link.on("picture", (picture) => section.hidden || document.hidden || views.get(picture.camera).draw(picture));
  link.on("status", ({ force_n, confidence }) => {
    showForce(find("#force"), force_n, forceLimit);
    showConfidence(find("#confidence"), confidence);
    for (const view of views.values()) view.age();
  });
  link.on("curves", (curves) => showCurves(find, curves));
  link.on("health", (health) => showHealth(find("#health"), health));
}

class View {
  #canvas = element("canvas", { width: 1, height: 1 });
  #caption = element("figcaption");
  #drawnAt = -Infinity;
  #name;
  #image;

  constructor(name) {
    this.#name = name;
    this.figure = element("figure", {}, this.#canvas, this.#caption);
  }

  draw({ width, height, rgb, stamp }) {
    if (!this.#image) {
      Object.assign(this.#canvas, { width, height });
      this.#image = new ImageData(width, height);
      this.#image.data.fill(255);
    }
    const rgba = this.#image.data;
    for (let from = 0, to = 0; from < rgb.length; from += 3, to += 4) {
      rgba[to] = rgb[from];
      rgba[to + 1] = rgb[from + 1];
      rgba[to + 2] = rgb[from + 2];
    }
    this.#canvas.getContext("2d").putImageData(this.#image, 0, 0);
    this.#drawnAt = performance.now();
    this.#canvas.dispatchEvent(new CustomEvent("drawn", { bubbles: true, detail: stamp }));
  }

  age() {
    const stale = performance.now() - this.#drawnAt > STALE_PICTURE_MS;
    this.figure.classList.toggle("stale", stale);
    setText(this.#caption, `${this.#name} · ${stale ? "no new image" : "as the policy sees it"}`);
  }
}

function showGauge(gauge, { text = "–", share = 0, note, level = "" }) {
  setText(gauge.querySelector("output"), text);
  setText(gauge.querySelector(".note"), note);
  gauge.querySelector("i").style.width = `${Math.round(100 * Math.min(share, 1))}%`;
  if (gauge.dataset.level !== level) gauge.dataset.level = level;
}

function showForce(gauge, newtons, limit) {
  const note = `the arm trips at ${limit} N`;
  if (newtons === null) return showGauge(gauge, { note });
  const shown = Math.round(newtons);
  const level = shown > NEAR_LIMIT * limit ? "bad" : shown > limit / 2 ? "warn" : "";
  showGauge(gauge, { text: `${shown} N`, share: shown / limit, note, level });
}

function showConfidence(gauge, confidence) {
  const mark = gauge.querySelector("b");
  if (mark.hidden !== !confidence) mark.hidden = !confidence;
  if (!confidence) return showGauge(gauge, { note: "no classifier is judging" });
  const { probability, threshold } = confidence;
  mark.style.left = `${100 * threshold}%`;
  const note = `success above ${(100 * threshold).toFixed(1)} %`;
  showGauge(gauge, { text: percent(probability), share: probability, note, level: probability > threshold ? "good" : "" });
}

function showCurves(find, { points, demonstrations, steps, window }) {
  const seconds = (value) => `${value.toFixed(1)} s`;
  const slowest = Math.ceil(Math.max(1, ...points.map((point) => point.seconds)));
  for (const [name, format, top] of [["success", percent, 1], ["intervention", percent, 1], ["seconds", seconds, slowest]]) {
    const known = points.filter((point) => point[name] !== null).map((point) => [point.episode, point[name]]);
    const card = find(`#${name}`);
    card.hidden = false;
    setText(card.querySelector("output"), points.at(-1)?.[name] == null ? "–" : format(points.at(-1)[name]));
    card.querySelector("svg")?.remove();
    card.append(drawChart(known, points.at(-1)?.episode ?? 0, top, format));
  }
  const totals = `${demonstrations} demonstrations · ${steps.toLocaleString("en")} steps of practice`;
  setText(find("#totals"), `${totals} · each point is over the last ${window} episodes`);
}

function showHealth(card, { nodes, free_bytes, updates, updates_per_s }) {
  const rows = Object.entries(nodes).map(([name, { silent_s, load }]) => {
    const silence = silent_s === null ? "not heard yet" : `silent for ${Math.round(silent_s)} s`;
    const cells = load ? [`${percent(load.cores)} CPU`, `${Math.round(load.resident_bytes / 1e6)} MB`] : [silence];
    const className = load ? "good" : silent_s > LONG_SILENCE_S ? "bad" : "warn";
    const data = cells.map((text) => element("td", { colSpan: 2 / cells.length }, text));
    return element("tr", { className }, element("th", {}, name), ...data);
  });
  card.querySelector("tbody").replaceChildren(...rows);
  const learning = updates !== null && `${updates.toLocaleString("en")} updates, ${Math.round(updates_per_s)} a second`;
  const disk = free_bytes !== null && `${(free_bytes / 1e9).toFixed(1)} GB of disk free`;
  setText(card.querySelector(".note"), [learning, disk].filter(Boolean).join(" · "));
  card.querySelector(".note").classList.toggle("problem", Boolean(disk) && free_bytes < LOW_DISK_BYTES);
}
