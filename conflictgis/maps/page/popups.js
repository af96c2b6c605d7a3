// What a click, a tap or Enter on the map opens.
function placeName(some) {
  const degrees = (value, signs) => `${Math.abs(value).toFixed(2)}°${signs[+(value < 0)]}`;
  const name =
    places.name[some[0]] ?? `${degrees(places.latitude[some[0]], "NS")} ${degrees(places.longitude[some[0]], "EW")}`;
  const others = new Set(some.map((place) => String(positionOf(place)))).size - 1;
  return name + (others ? ` and ${count(others, "place")} nearby` : "");
}

const SHAPE_NOTES = ["", "Place known only roughly", "Nationwide or unknown place"];

function openPopup(position, title, ...lines) {
  const content = element(
    "div",
    {},
    element("b", {}, title),
    ...lines.filter(Boolean).map((line) => element("p", {}, line)),
  );
  L.popup({ maxWidth: 260 }).setLatLng(position).setContent(content).openOn(map);
}

function openMarker(marker) {
  const isShared = marker.rows.some((row) => nPlaces[rows.event[row]] > 1),
    name = placeName(marker.places);
  const leading = [...tallyBy(marker.rows, (row) => casts.name[rows.cast[row]])]
    .sort((a, b) => byMeasure(a[1], b[1]))
    .slice(0, 2);
  openPopup(
    positionOf(marker.places[0]),
    name,
    String(marker.tally),
    SHAPE_NOTES[marker.shape],
    isShared && "Of an event in several places, only this place's share of the deaths counts here.",
    ...leading.map(([who, tally]) =>
      element("span", { className: "faint" }, `${who}: ${count(tally.events, "event")}`),
    ),
    element("button", { onclick: focusPanel }, "List the events"),
  );
  listOnly(name, marker.rows);
}

map.on("click", ({ latlng }) => {
  const marker = markerAt(markersNow().markers, map.project(latlng), L.Browser.mobile ? 16 : 6);
  if (marker) openMarker(marker);
  else if (clickedArea) openPopup(latlng, ...clickedArea);
  if (!marker && list.only) listOnly();
  clickedArea = null;
});
map.on("mousemove", ({ latlng }) => {
  const marker = !map.dragging.moving() && markerAt(markersNow().markers, map.project(latlng), 6);
  $("map").title = marker ? `${placeName(marker.places)}: ${marker.tally}` : "";
});
$("map").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target !== $("map")) return;
  event.preventDefault();
  const box = map.getBounds();
  listOnly(
    "In view",
    current.shown.filter((row) => box.contains(positionOf(rows.place[row]))),
  );
  focusPanel();
});
