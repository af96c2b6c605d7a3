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
const homeButton = element(
  "a",
  { href: "#", title: "Fit the events", ariaLabel: "Fit the events", role: "button" },
  "⌂",
);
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

// Zones, markers and names are drawn on tiles, which Leaflet moves without drawing them again.
const tiles = new Map();
const labelsAt = remembering((zoom) => placeLabels(crs.scale(zoom)));
const markersNow = () => current.markersAt(map.getZoom());

function paintTile({ x, y, z }, canvas) {
  const pen = canvas.getContext("2d"),
    [left, top] = [x * TILE_PX, y * TILE_PX];
  const isOnTile = (item) =>
    Math.max(Math.abs(item.x - left - TILE_PX / 2), Math.abs(item.y - top - TILE_PX / 2)) <
    TILE_PX / 2 + item.radius + 5;
  pen.reset();
  pen.scale(canvas.width / TILE_PX, canvas.width / TILE_PX);
  pen.translate(-left, -top);
  drawZones(pen, current.zones, crs.scale(z));
  for (const marker of current.markersAt(z).markers) if (isOnTile(marker)) drawMarker(pen, marker);
  for (const label of labelsAt(z)) if (isOnTile(label)) drawLabel(pen, label);
}

function addTiles() {
  Object.assign(map.createPane("events").style, { zIndex: 450, pointerEvents: "none" });
  const layer = L.gridLayer({
    pane: "events",
    tileSize: TILE_PX,
    updateWhenZooming: false,
    updateWhenIdle: false,
    keepBuffer: 1,
  });
  layer.createTile = (coords) => {
    const size = Math.round(TILE_PX * Math.min(devicePixelRatio, 2)),
      canvas = element("canvas", { width: size, height: size });
    tiles.set(canvas, coords);
    paintTile(coords, canvas);
    return canvas;
  };
  layer.on("tileunload", ({ tile }) => tiles.delete(tile)).addTo(map);
}
