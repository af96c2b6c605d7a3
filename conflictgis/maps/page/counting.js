// Choosing rows and adding them up as SQL does: an event counts once, and a sum of shares is its toll.

// An event's toll is divided among those of its places that pass the filter.
const nPlaces = new Int32Array((rows.event.at(-1) ?? 0) + 1);
const shareOf = (row) => (rows.toll[row] === null ? null : rows.toll[row] / nPlaces[rows.event[row]]);

class Tally {
  events = 0;
  deaths = 0;
  unknown = 0;
  #lastEvent = -1;

  // Rows must come in their stored order.
  add(row) {
    const share = shareOf(row);
    this.deaths += share ?? 0;
    if (rows.event[row] === this.#lastEvent) return this;
    this.#lastEvent = rows.event[row];
    this.events += 1;
    if (share === null) this.unknown += 1;
    return this;
  }

  get hasToll() {
    return this.unknown < this.events || (!this.events && data.hasDeaths);
  }

  toString() {
    return `${count(this.events, "event")}, ${this.hasToll ? count(this.deaths, data.toll) + data.tollNote : "deaths unknown"}`;
  }
}

const tallyOf = (some) => some.reduce((tally, row) => tally.add(row), new Tally());
const byMeasure = (a, b) => b[state.measure] - a[state.measure] || b.events - a.events;

// `keysOf` gives a row's key, or an array of them.
function tallyBy(some, keysOf) {
  const tallies = new Map();
  const add = (id, row) => (tallies.get(id) ?? tallies.set(id, new Tally()).get(id)).add(row);
  for (const row of some) {
    const keys = keysOf(row);
    if (Array.isArray(keys)) for (const id of keys) add(id, row);
    else add(keys, row);
  }
  return tallies;
}

// The chart needs the rows of all dates, and the list of types those of all types.
function filterRows() {
  const { from, to, actor, dyad, country, precise } = state;
  const isHidden = kinds.map((_, kind) => state.hidden.includes(kind));
  const isCast = casts.actors.map(
    (members, cast) => (actor < 0 || members.includes(actor)) && (dyad < 0 || casts.dyad[cast] === dyad),
  );
  const found = { shown: [], anyDate: [], anyKind: [] };
  nPlaces.fill(0);
  for (let row = 0; row < nRows; row++) {
    if (!isCast[rows.cast[row]] || (country >= 0 && rows.country[row] !== country)) continue;
    if (precise && places.precision[rows.place[row]] > data.districtPrecision) continue;
    nPlaces[rows.event[row]] += 1;
    const isInDates = endMonth[row] >= from && startMonth[row] <= to,
      isOfKind = !isHidden[rows.kind[row]];
    if (isInDates) found.anyKind.push(row);
    if (isOfKind) found.anyDate.push(row);
    if (isInDates && isOfKind) found.shown.push(row);
  }
  return found;
}

// How the source covers some countries in some months: "full", "part" or "none".
function coverage(codes, from, to) {
  const start = Math.max(firstDayOf(from), data.firstDay),
    stop = Math.min(firstDayOf(to + 1), data.lastDay + 1);
  let days = 0;
  for (const code of codes) {
    for (const [first, after] of data.coverage[code] ?? [])
      days += Math.max(0, Math.min(after, stop) - Math.max(first, start));
  }
  return days === 0 ? "none" : days < (stop - start) * codes.length ? "part" : "full";
}

const countriesInQuestion = () => (state.country >= 0 ? [countries.code[state.country]] : data.countriesInQuestion);
