// The Leaflet map. Its coordinates are kilometres of an equal-area projection, and three zoom levels double the scale.
const TILE_PX = 512;
const crs = L.extend({}, L.CRS.Simple, {
  scale: (zoom) => 2 ** (zoom / 3 - 8),
  zoom: (scale) => 3 * (Math.log2(scale) + 8),
  distance: (a, b) => 1000 * L.CRS.Simple.distance(a, b),
});
const frame = L.latLngBounds([data.frame[1], data.frame[0]], [data.frame[3], data.frame[2]]);
const map = L.map("map", {
  crs,
  renderer: L.canvas({ padding: 0.4 }),
  attributionControl: false,
  fadeAnimation: false,
  scrollWheelZoom: hasAddress,
  zoomDelta: 3,
  wheelPxPerZoomLevel: 30,
  maxZoom: 45,
  maxBounds: frame.pad(1.5),
});
$("map").style.background = data.colours.sea;
if (data.hasScale) L.control.scale({ imperial: false }).addTo(map);
const homeButton = element("a", { href: "#", title: "Fit the events", ariaLabel: "Fit the events", role: "button" }, "⌂");
map.zoomControl.getContainer().append(homeButton);
L.DomEvent.disableClickPropagation(homeButton).on(homeButton, "click", (event) => {
  event.preventDefault();
  fitPlaces(isFiltered() ? current.shown.map((row) => rows.place[row]) : []);
});

const positionOf = (place) => [places.y[place], places.x[place]];

function fitPlaces(some) {
  const box = some.length ? L.latLngBounds([...new Set(some)].map(positionOf)).pad(0.1) : frame;
  map.fitBounds(box, { maxZoom: 30, animate: false });
}

function showView() {
  const [y, x, zoom] = state.view.split(",").map(Number);
  if ([y, x, zoom].every(Number.isFinite)) map.setView([y, x], zoom, { animate: false });
  else fitPlaces([]);
}

function rememberView() {
  const { lat, lng } = map.getCenter();
  state.view = [lat.toFixed(1), lng.toFixed(1), map.getZoom()].join();
  writeAddress(false);
}

// Land and shading.
function hatch(background, colour, gap) {
  const pen = new OffscreenCanvas(gap, gap).getContext("2d");
  Object.assign(pen, { fillStyle: background, strokeStyle: colour, lineWidth: 0.8 }).fillRect(0, 0, gap, gap);
  pen.stroke(new Path2D(`M0 ${gap}L${gap} 0`));
  return pen.createPattern(pen.canvas, "repeat");
}
const LAND_FILLS = { full: data.colours.land, part: hatch(data.colours.land, "#cfcbc3", 10), none: hatch("#ebe9e4", "#cbc7bf", 7) };
const COVERAGE_NOTES = { full: "", part: "Covered for only part of these dates", none: "Not covered, or outside the selection" };
let clickedArea;

function addPolygon(rings, style, describe) {
  const polygon = L.polygon(rings.map(vertices), { smoothFactor: 0.5, fillOpacity: 1, interactive: Boolean(describe), ...style });
  return polygon.on("click", () => (clickedArea = describe())).addTo(map);
}

function addLand() {
  const coverageOf = (code) => (state.country < 0 || countries.code[state.country] === code ? coverage([code], state.from, state.to) : "none");
  const land = data.borders.filter((border) => border.isCountry).map(({ name, code, rings }) => ({
    code,
    polygon: addPolygon(rings, { stroke: false }, () => [name, COVERAGE_NOTES[coverageOf(code)]]),
  }));
  const shades = (data.shading?.areas ?? []).map(({ name, text, colour, rings }) =>
    addPolygon(rings, { fillColor: colour ?? LAND_FILLS.none, color: data.colours.province, weight: 0.6 }, () =>
      isFiltered() ? [name] : [name, `${data.shading.label}: ${text}`]),
  );
  for (const isCountry of [false, true]) {
    const color = data.colours[isCountry ? "border" : "province"];
    for (const border of data.borders) if (border.isCountry === isCountry) addPolygon(border.rings, { fill: false, color, weight: 0.8 });
  }
  return function paint() {
    const restyle = (polygon, name, value) => polygon.options[name] !== value && polygon.setStyle({ [name]: value });
    // Plain land has the colour of a zero, which is right around a grid's cells but not around shaded areas.
    const lookOf = data.shading && !data.shading.isGrid && !isFiltered() ? () => "none" : coverageOf;
    for (const { code, polygon } of land) restyle(polygon, "fillColor", LAND_FILLS[lookOf(code)]);
    // The shading's numbers were fixed when the page was written, so they would contradict a filter.
    for (const polygon of shades) restyle(polygon, "fill", !isFiltered());
    return new Set(land.map(({ code }) => lookOf(code)));
  };
}

// Zones, markers and names are drawn on tiles, which Leaflet moves without drawing them again.
const tiles = new Map();
const labelsAt = remembering((zoom) => placeLabels(crs.scale(zoom)));
const markersNow = () => current.markersAt(map.getZoom());

function paintTile({ x, y, z }, canvas) {
  const pen = canvas.getContext("2d"), [left, top] = [x * TILE_PX, y * TILE_PX];
  const isOnTile = (item) => Math.max(Math.abs(item.x - left - TILE_PX / 2), Math.abs(item.y - top - TILE_PX / 2)) < TILE_PX / 2 + item.radius + 5;
  pen.reset();
  pen.scale(canvas.width / TILE_PX, canvas.width / TILE_PX);
  pen.translate(-left, -top);
  drawZones(pen, current.zones, crs.scale(z));
  for (const marker of current.markersAt(z).markers) if (isOnTile(marker)) drawMarker(pen, marker);
  for (const label of labelsAt(z)) if (isOnTile(label)) drawLabel(pen, label);
}

function addTiles() {
  Object.assign(map.createPane("events").style, { zIndex: 450, pointerEvents: "none" });
  const layer = L.gridLayer({ pane: "events", tileSize: TILE_PX, updateWhenZooming: false, updateWhenIdle: false, keepBuffer: 1 });
  layer.createTile = (coords) => {
    const size = Math.round(TILE_PX * Math.min(devicePixelRatio, 2)), canvas = element("canvas", { width: size, height: size });
    tiles.set(canvas, coords);
    paintTile(coords, canvas);
    return canvas;
  };
  layer.on("tileunload", ({ tile }) => tiles.delete(tile)).addTo(map);
}

function placeName(some) {
  const degrees = (value, signs) => `${Math.abs(value).toFixed(2)}°${signs[+(value < 0)]}`;
  const name = places.name[some[0]] ?? `${degrees(places.latitude[some[0]], "NS")} ${degrees(places.longitude[some[0]], "EW")}`;
  const others = new Set(some.map((place) => String(positionOf(place)))).size - 1;
  return name + (others ? ` and ${count(others, "place")} nearby` : "");
}

const SHAPE_NOTES = ["", "Place known only roughly", "Nationwide or unknown place"];

function openPopup(position, title, ...lines) {
  const content = element("div", {}, element("b", {}, title), ...lines.filter(Boolean).map((line) => element("p", {}, line)));
  L.popup({ maxWidth: 260 }).setLatLng(position).setContent(content).openOn(map);
}

function openMarker(marker) {
  const isShared = marker.rows.some((row) => nPlaces[rows.event[row]] > 1), name = placeName(marker.places);
  const leading = [...tallyBy(marker.rows, (row) => casts.name[rows.cast[row]])].sort((a, b) => byMeasure(a[1], b[1])).slice(0, 2);
  openPopup(
    positionOf(marker.places[0]),
    name,
    String(marker.tally),
    SHAPE_NOTES[marker.shape],
    isShared && "Of an event in several places, only this place's share of the deaths counts here.",
    ...leading.map(([who, tally]) => element("span", { className: "faint" }, `${who}: ${count(tally.events, "event")}`)),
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
  listOnly("In view", current.shown.filter((row) => box.contains(positionOf(rows.place[row]))));
  focusPanel();
});

// The legend's entries as [colour, shape, text], which a picture takes too.
function legendEntries() {
  const { markers } = markersNow(), drawn = current.zones.filter((zone) => zone.colour);
  const hasShape = (shape) => markers.some((marker) => marker.shape === shape);
  const hasBounds = drawn.length === 1 && drawn[0].shapes.some((shape) => shape.bound !== "estimate");
  const isShaded = data.shading && !isFiltered();
  return [
    hasShape(RING) && ["#77736c", "ring", SHAPE_NOTES[RING]],
    hasShape(DIAMOND) && ["#77736c", "diamond", SHAPE_NOTES[DIAMOND]],
    current.coverages.has("part") && ["#efede8", "patch partly", "Partly covered"],
    (current.coverages.has("none") || (isShaded && data.shading.hasGaps)) && ["#d6d3cc", "patch uncovered", "No data"],
    data.shading && [null, null, isShaded ? data.shading.label : "Shading is off under a filter"],
    ...(isShaded ? data.shading.classes.map(([text, colour]) => [colour, "patch", text]) : []),
    drawn.length && [null, null, `Zones, ${zonePeriod(drawn)}${hasBounds ? ", with 95% bounds" : ""}`],
    ...drawn.map(({ colour, name }) => [colour, "outline", name]),
  ].filter(Boolean);
}

function sizeSteps() {
  const { largest } = markersNow(), top = roundDown(largest);
  return [top / 10, top].map((value) => [value, radiusOf(value, largest)]);
}

function renderLegend() {
  const sizes = sizeSteps().flatMap(([value, radius]) => {
    const dot = key("");
    dot.style.width = dot.style.height = `${2 * radius}px`;
    return [dot, element("span", {}, figure(value))];
  });
  $("legend").replaceChildren(
    element("div", { className: "sizes" }, ...sizes, state.measure),
    ...legendEntries().map(([colour, shape, text]) => element("p", {}, colour && key(colour, shape), colour ? text : element("b", {}, text))),
  );
}
