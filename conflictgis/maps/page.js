"use strict";
// Map coordinates are kilometres, north up. Text from the data enters the page only through textContent.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const PIXELS_PER_POINT = 4 / 3;
const MOST_LISTED = 50;

const events = Object.fromEntries(
  Object.entries(data.events).map(([name, [values, codes]]) => [name, codes.map((code) => values[code] ?? null)]),
);
const months = events.start.map((day) => day.slice(0, 4) * 12 + Number(day.slice(5, 7)) - 1);
const firstMonth = months.reduce((a, b) => Math.min(a, b));
const nMonths = months.reduce((a, b) => Math.max(a, b)) - firstMonth + 1;

function toPath(rings) {
  const path = new Path2D();
  for (const ring of rings) {
    path.moveTo(ring[0], ring[1]);
    for (let i = 2; i < ring.length; i += 2) path.lineTo(ring[i], ring[i + 1]);
    path.closePath();
  }
  return path;
}
const borders = data.borders.map(([isCountry, isSubject, rings]) => ({ isCountry, isSubject, path: toPath(rings) }));
const zonings = data.zonings.map((zoning) =>
  data.zoneLooks.flatMap(([bound, ...look]) => (zoning[bound] ?? []).map((rings) => [toPath(rings), ...look])),
);

const canvas = $("map");
const pen = canvas.getContext("2d");
const lastPicture = document.createElement("canvas");
let view, lastView, shown = [], drawingTime = 0, pending;

const toScreen = (x, y) => [
  canvas.clientWidth / 2 + (x - view.x) * view.zoom,
  canvas.clientHeight / 2 - (y - view.y) * view.zoom,
];
const toMap = (left, top) => [
  view.x + (left - canvas.clientWidth / 2) / view.zoom,
  view.y - (top - canvas.clientHeight / 2) / view.zoom,
];
const count = (n, noun) => `${n.toLocaleString("en", { maximumFractionDigits: 1 })} ${noun}${n === 1 ? "" : "s"}`;

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function clear() {
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.fillStyle = data.colours.sea;
  pen.fillRect(0, 0, canvas.clientWidth, canvas.clientHeight);
}

function drawShapes() {
  const stroke = (path, colour, points, dashes = []) => {
    pen.strokeStyle = colour;
    pen.lineWidth = (points * PIXELS_PER_POINT) / view.zoom;
    pen.setLineDash(dashes.map((dash) => (dash * PIXELS_PER_POINT) / view.zoom));
    pen.stroke(path);
  };
  pen.save();
  pen.transform(view.zoom, 0, 0, -view.zoom, ...toScreen(0, 0));
  pen.lineJoin = "round";
  const countries = borders.filter((border) => border.isCountry);
  for (const { isSubject, path } of countries) {
    pen.fillStyle = isSubject ? data.colours.land : data.colours.abroad;
    pen.fill(path);
  }
  for (const { isCountry, path } of borders) if (!isCountry) stroke(path, data.colours.province, 0.6);
  for (const { path } of countries) stroke(path, data.colours.border, 0.7);
  pen.fillStyle = data.colours.zone;
  const chosen = document.querySelector("[name=zoning]:checked")?.value;
  for (const [path, opacity, width, dashes] of zonings[chosen] ?? []) {
    pen.globalAlpha = opacity;
    pen.fill(path);
    pen.globalAlpha = 1;
    stroke(path, data.colours.zone, width, dashes);
  }
  pen.restore();
}

function drawEvents() {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const [left, top] = toScreen(0, 0);
  // Many events share a place. A third equal marker on one pixel adds nothing.
  const drawn = new Map();
  pen.save();
  for (const i of shown) {
    const x = left + events.x[i] * view.zoom, y = top - events.y[i] * view.zoom;
    const radius = (events.size[i] * PIXELS_PER_POINT) / 2;
    if (x < -radius || y < -radius || x > width + radius || y > height + radius) continue;
    const key = `${x | 0} ${y | 0} ${Math.round(radius)} ${events.kind[i]}`;
    if (drawn.set(key, (drawn.get(key) ?? 0) + 1).get(key) > 2) continue;
    const [colour, rim, hollow] = data.kinds[events.kind[i]];
    pen.beginPath();
    if (hollow === "diamond") {
      for (const [dx, dy] of [[1.4, 0], [0, 1.4], [-1.4, 0], [0, -1.4]]) pen.lineTo(x + dx * radius, y + dy * radius);
      pen.closePath();
    } else {
      pen.arc(x, y, radius, 0, 2 * Math.PI);
    }
    pen.globalAlpha = hollow ? 1 : 0.7;
    pen.fillStyle = colour;
    if (!hollow) pen.fill();
    pen.strokeStyle = hollow ? colour : rim;
    pen.lineWidth = hollow ? 0.8 : 0.3;
    pen.stroke();
  }
  pen.restore();
}

function drawLabels() {
  pen.font = "11px system-ui, sans-serif";
  pen.textAlign = "center";
  pen.fillStyle = "#66625b";
  for (const [name, x, y] of data.labels) pen.fillText(name, ...toScreen(x, y));
  if (!data.hasScale) return;
  const most = 140 / view.zoom, power = 10 ** Math.floor(Math.log10(most));
  const km = [5, 2, 1].map((step) => step * power).find((length) => length <= most);
  $("scale").textContent = `${km.toLocaleString("en")} km`;
  $("scale").style.width = `${km * view.zoom}px`;
}

function draw() {
  const started = performance.now();
  clear();
  drawShapes();
  drawEvents();
  drawLabels();
  Object.assign(lastPicture, { width: canvas.width, height: canvas.height });
  lastPicture.getContext("2d").drawImage(canvas, 0, 0);
  lastView = { corner: toMap(0, 0), zoom: view.zoom };
  drawingTime = performance.now() - started;
}

// While a heavy map moves, its last picture stands in for it.
function redraw() {
  clearTimeout(pending);
  if (drawingTime < 25) return draw();
  const factor = view.zoom / lastView.zoom / devicePixelRatio;
  clear();
  pen.drawImage(lastPicture, ...toScreen(...lastView.corner), lastPicture.width * factor, lastPicture.height * factor);
  pending = setTimeout(draw, 120);
}

function wholeView() {
  const [west, south, east, north] = data.frame;
  const zoom = Math.min(canvas.clientWidth / (east - west), canvas.clientHeight / (north - south));
  return { x: (west + east) / 2, y: (south + north) / 2, zoom };
}

function zoomBy(factor, left = canvas.clientWidth / 2, top = canvas.clientHeight / 2) {
  const [x, y] = toMap(left, top);
  view.zoom = Math.min(Math.max(view.zoom * factor, wholeView().zoom / 2), 200);
  const [nowLeft, nowTop] = toScreen(x, y);
  moveBy(left - nowLeft, top - nowTop);
}

function moveBy(right, down) {
  view.x -= right / view.zoom;
  view.y += down / view.zoom;
  redraw();
}

function monthName(offset) {
  const month = firstMonth + offset;
  return `${Math.floor(month / 12)}-${String((month % 12) + 1).padStart(2, "0")}`;
}

function filter() {
  const [from, to] = [Number($("from").value), Number($("to").value)];
  const kinds = new Set([...document.querySelectorAll("[name=kind]:checked")].map((box) => box.value));
  const perMonth = new Array(nMonths).fill(0);
  shown = [];
  months.forEach((month, i) => {
    if (!kinds.has(events.kind[i])) return;
    perMonth[month - firstMonth] += 1;
    if (month - firstMonth >= from && month - firstMonth <= to) shown.push(i);
  });
  const most = Math.max(1, ...perMonth);
  [...$("bars").children].forEach((bar, month) => {
    bar.style.height = `${(100 * perMonth[month]) / most}%`;
    bar.className = month >= from && month <= to ? "chosen" : "";
  });
  const nEvents = new Set(shown.map((i) => events.source_event_id[i])).size;
  const deaths = Math.round(shown.reduce((sum, i) => sum + (events.deaths[i] ?? 0), 0));
  $("shown").textContent = `${monthName(from)} to ${monthName(to)}: ${count(nEvents, "event")}, ${count(deaths, "known death")}`;
}

function describe(left, top) {
  const [x, y] = toMap(left, top);
  const distance = (i) => Math.hypot(events.x[i] - x, events.y[i] - y) * view.zoom;
  const hits = shown.filter((i) => distance(i) <= Math.max(8, (events.size[i] * PIXELS_PER_POINT) / 2));
  const nearest = hits.reduce((best, i) => Math.min(best, distance(i)), Infinity);
  const here = hits.filter((i) => distance(i) <= nearest + 1);
  const entries = here.slice(0, MOST_LISTED).map((i) => {
    const days = events.start[i] + (events.end[i] === events.start[i] ? "" : ` to ${events.end[i]}`);
    const deaths = events.deaths[i] === null ? "deaths unknown" : count(events.deaths[i], "death");
    const entry = element("article", "");
    entry.append(
      element("b", events.actors[i]),
      element("p", `${days}, ${deaths}, id ${events.source_event_id[i]}`),
      element("p", events.note[i], "faint"),
    );
    return entry;
  });
  const more = here.length > MOST_LISTED ? `; the deadliest ${MOST_LISTED}` : "";
  $("details").replaceChildren(element("h2", `${count(here.length, "event")} here${more}`), ...entries);
}

let drag;
canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  drag = { x: event.clientX, y: event.clientY, travel: 0 };
};
canvas.onpointermove = (event) => {
  if (!drag || !event.isPrimary) return;
  const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
  drag = { x: event.clientX, y: event.clientY, travel: drag.travel + Math.hypot(right, down) };
  moveBy(right, down);
};
canvas.onpointerup = (event) => {
  if (drag?.travel < 4) describe(event.offsetX, event.offsetY);
  drag = null;
};
canvas.onpointercancel = () => (drag = null);
canvas.onwheel = (event) => {
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY / (event.deltaMode ? 12 : 400)), event.offsetX, event.offsetY);
};
canvas.onkeydown = (event) => {
  const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
  const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
  if (event.ctrlKey || event.metaKey || !(step || factor)) return;
  event.preventDefault();
  step ? moveBy(...step) : zoomBy(factor);
};
$("zoom-in").onclick = () => zoomBy(1.5);
$("zoom-out").onclick = () => zoomBy(1 / 1.5);
$("reset").onclick = () => {
  view = wholeView();
  draw();
};
document.oninput = ({ target }) => {
  if (Number($("from").value) > Number($("to").value)) $("from").value = $("to").value = target.value;
  filter();
  redraw();
};

$("from").max = $("to").max = nMonths - 1;
$("to").value = nMonths - 1;
$("from").value = 0;
$("bars").append(...Array.from({ length: nMonths }, () => element("i", "")));
filter();
new ResizeObserver(() => {
  if (!canvas.clientWidth || !canvas.clientHeight) return;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  view ??= wholeView();
  draw();
}).observe(canvas);
