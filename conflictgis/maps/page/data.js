// The page's data, and small helpers. Text from the data enters the page only as text nodes.
const $ = (id) => document.getElementById(id);

async function unpack(id) {
  const text = atob($(id).textContent),
    bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// `rows` are event-location pairs, each event's together. Its columns index the other tables.
const data = await unpack("data");
const { rows, places, kinds, casts, actors, dyads, countries } = data;
const nRows = rows.event.length;
let notes;
const readNotes = () => (notes ??= unpack("notes"));

// Days count from 1970, and months from the year 0.
const DAY_MS = 86_400_000;
const MONTH_NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const yearOf = (month) => Math.floor(month / 12);
const firstDayOf = (month) => Date.UTC(yearOf(month), month % 12) / DAY_MS;
const monthName = (month) => `${MONTH_NAMES[month % 12]} ${yearOf(month)}`;
const isoDay = (day) => new Date(day * DAY_MS).toISOString().slice(0, 10);
const isoMonth = (month) => isoDay(firstDayOf(month)).slice(0, 7);
const spanName = (from, to) => monthName(from) + (to > from ? ` to ${monthName(to)}` : "");
const monthOf = remembering((day) => {
  const date = new Date(day * DAY_MS);
  return date.getUTCFullYear() * 12 + date.getUTCMonth();
});
const startMonth = Int32Array.from(rows.start, (day) => monthOf(day));
const endMonth = Int32Array.from(rows.end, (day) => monthOf(day));

const figure = (n) => Math.round(n).toLocaleString("en");
const count = (n, noun) => `${figure(n)} ${noun}${Math.round(n) === 1 ? "" : "s"}`;
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, n) => from + n);
const clamp = (n, low, high) => Math.min(Math.max(n, low), high);

function remembering(compute) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key);
}

// The largest of 1, 2 or 5 times a power of ten that is at most n.
function roundDown(n) {
  const power = 10 ** Math.floor(Math.log10(n));
  return [5, 2, 1].map((step) => step * power).find((round) => round <= n);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function key(colour, shape = "") {
  const mark = element("i", { className: `key ${shape}` });
  mark.style.color = colour;
  return mark;
}

// A ring is stored as whole steps of data.stepKm from one vertex to the next.
function vertices(ring) {
  const points = [];
  for (let i = 0, x = 0, y = 0; i < ring.length; i += 2) {
    points.push([(y += ring[i + 1]) * data.stepKm, (x += ring[i]) * data.stepKm]);
  }
  return points;
}
