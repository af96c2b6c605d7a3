// One box that finds actors, dyads and countries to filter by, and places to go to.
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const filterBy = (name) => (n) => {
  change({ [name]: n });
  fitPlaces(current.shown.map((row) => rows.place[row]));
};
const SEARCHED = [
  ["country", countries.name, filterBy("country")],
  ["actor", actors.name, filterBy("actor")],
  ["place", data.labels.text.map((name, n) => (data.labels.widthKm[n] ? null : name)), goToLabel],
  ["dyad", dyads.name, filterBy("dyad")],
];
const plainNames = remembering((names) => names.map((name) => plain(name ?? "")));
let matches = [],
  highlighted = 0;

function goToLabel(n) {
  const position = L.latLng(data.labels.y[n], data.labels.x[n]);
  map.setView(position, Math.max(map.getZoom(), 33), { animate: false });
  const marker = markerAt(
    markersNow().markers.filter(({ shape }) => shape === FILLED),
    map.project(position),
    MERGE_PX,
  );
  if (marker) openMarker(marker);
  else openPopup(position, data.labels.text[n], "No events here under this filter");
}

// Whole names come first, then those with a word that starts so. Each table is stored with its busiest entries first.
function search(text) {
  const wanted = plain(text.trim()),
    words = wanted.split(/\s+/);
  if (!wanted) return [];
  return SEARCHED.flatMap(([kind, names, choose]) =>
    plainNames(names)
      .flatMap((name, n) =>
        words.every((word) => name.includes(word))
          ? [{ n, rank: name === wanted ? 0 : ` ${name.replace(/[-(]/g, " ")}`.includes(` ${words[0]}`) ? 1 : 2 }]
          : [],
      )
      .sort((a, b) => a.rank - b.rank)
      .slice(0, 5)
      .map(({ n, rank }) => ({ kind, name: names[n], rank, choose: () => choose(n) })),
  )
    .sort((a, b) => a.rank - b.rank)
    .slice(0, 12);
}

function showMatches(isOpen = true) {
  const options = matches.map(({ kind, name }, n) =>
    element(
      "div",
      { id: `found-${n}`, role: "option", ariaSelected: n === highlighted, onclick: () => choose(n) },
      element("span", {}, name),
      element("span", { className: "faint" }, kind),
    ),
  );
  $("found").replaceChildren(...(options.length ? options : [element("div", {}, "Nothing on this map has that name")]));
  $("found").hidden = !isOpen || !$("search").value.trim();
  $("search").ariaExpanded = !$("found").hidden;
  $("search").setAttribute("aria-activedescendant", `found-${highlighted}`);
}

function choose(n) {
  const match = matches[n];
  if (!match) return;
  [$("search").value, matches] = ["", []];
  showMatches(false);
  match.choose();
}

$("search").oninput = () => {
  [matches, highlighted] = [search($("search").value), 0];
  showMatches();
};
$("search").onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter") choose(highlighted);
  if (!step) return;
  event.preventDefault();
  highlighted = clamp(highlighted + step, 0, matches.length - 1);
  showMatches();
};
$("search").onfocus = () => showMatches();
$("search").onblur = () => showMatches(false);
$("found").onmousedown = (event) => event.preventDefault();
