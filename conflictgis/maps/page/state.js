// What the reader has chosen. The address holds all of it, so that links, Back and reloading work.
const UNFILTERED = {
  from: data.firstMonth,
  to: data.lastMonth,
  hidden: [],
  actor: -1,
  dyad: -1,
  country: -1,
  precise: false,
};
const FRESH = { ...UNFILTERED, measure: data.hasDeaths ? "deaths" : "events", zoning: 0, zone: "", view: "" };
const TABLES = { actor: actors, dyad: dyads, country: countries };
const hasAddress = location.protocol !== "about:";
let state = readAddress();

const isUnchanged = (name) => String(state[name]) === String(FRESH[name]);
const hasDates = () => !isUnchanged("from") || !isUnchanged("to");
const isFiltered = () => !Object.keys(UNFILTERED).every(isUnchanged);

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const month = (name) => {
    const [, year, number] = /^(\d{4})-(\d\d)$/.exec(given.get(name)) ?? [];
    return year ? clamp(year * 12 + (number - 1), data.firstMonth, data.lastMonth) : FRESH[name];
  };
  const chosen = Object.entries(TABLES).map(([name, table]) => [name, table.id.indexOf(given.get(name))]);
  return {
    from: Math.min(month("from"), month("to")),
    to: month("to"),
    hidden: kinds.flatMap(({ label }, kind) => (given.getAll("without").includes(label) ? [kind] : [])),
    ...Object.fromEntries(chosen),
    precise: given.has("precise"),
    measure: given.get("measure") === "events" ? "events" : FRESH.measure,
    zoning: given.has("fit") ? data.zonings.findIndex(({ fit }) => fit === given.get("fit")) : 0,
    zone: given.get("zone") ?? "",
    view: given.get("view") ?? "",
  };
}

function writeAddress(isNewEntry) {
  const written = {
    from: isoMonth(state.from),
    to: isoMonth(state.to),
    ...Object.fromEntries(Object.entries(TABLES).map(([name, table]) => [name, table.id[state[name]]])),
    precise: "yes",
    measure: state.measure,
    zone: state.zone,
    view: state.view,
  };
  const query = new URLSearchParams(Object.entries(written).filter(([name]) => !isUnchanged(name)));
  for (const kind of state.hidden) query.append("without", kinds[kind].label);
  if (state.zoning) query.set("fit", data.zonings[state.zoning]?.fit ?? "");
  if (hasAddress) history[isNewEntry ? "pushState" : "replaceState"](null, "", `#${query}`);
}

// A change in passing, such as a frame of Play, leaves the address alone until it comes to rest.
function change(changes, isPassing = false) {
  state = { ...state, ...changes };
  if (!isPassing) {
    stopPlaying();
    writeAddress(true);
  }
  render();
}

// The selection that gives the same events in SQL, or null where none can say it.
function selection() {
  const limits = {};
  for (const name of ["from", "to"]) if (!isUnchanged(name)) limits[name] = isoMonth(state[name]);
  for (const [name, table] of Object.entries(TABLES)) if (state[name] >= 0) limits[name] = table.id[state[name]];
  if (state.precise) limits.max_precision = data.districtPrecision;
  if (state.hidden.length) {
    const shown = kinds.filter((_, kind) => !state.hidden.includes(kind));
    if (!shown.length || shown.some((kind) => !kind.key || kind.key !== kinds[0].key)) return null;
    limits[kinds[0].key] = shown.map((kind) => kind.value);
  }
  const inner = data.source.trimStart().startsWith("{") ? data.source : JSON.stringify(data.source);
  return Object.keys(limits).length ? `{"source":${inner},${JSON.stringify(limits).slice(1)}` : data.source;
}
