// Zones as named outlines: those of the groups with the most to show under the filter, in its dates.
const ZONE_COLOURS = data.colours.zones.slice(0, 3);
const BOUND_DASHES = { upper: [2, 3], estimate: [], lower: [7, 4] };
const pathOf = remembering((rings) => {
  const path = new Path2D();
  for (const ring of rings) {
    vertices(ring).forEach(([y, x], n) => (n ? path.lineTo(x, -y) : path.moveTo(x, -y)));
    path.closePath();
  }
  return path;
});

// Each group that has a zone in the dates. `colour` is set on those that are drawn.
function chooseZones(shown) {
  const zoning = data.zonings[state.zoning];
  if (!zoning) return [];
  const table = TABLES[zoning.grouping],
    isDated = zoning.isDated && (hasDates() || !zoning.hasStatic);
  const keysOf = {
    dyad: (row) => casts.dyad[rows.cast[row]],
    actor: (row) => casts.actors[rows.cast[row]],
    country: (row) => rows.country[row],
  };
  const tallies =
    table && new Map([...tallyBy(shown, keysOf[zoning.grouping])].map(([n, tally]) => [table.id[n], tally]));
  const zones = zoning.groups
    .map(({ key, name, shapes }) => ({
      key,
      name,
      tally: tallies?.get(key),
      shapes: shapes.filter(({ from, to }) =>
        from === null ? !isDated : isDated && from <= state.to && to >= state.from,
      ),
    }))
    .filter((zone) => zone.shapes.length && (zone.tally || !table));
  if (table) zones.sort((a, b) => byMeasure(a.tally, b.tally));
  const drawn = state.zone ? zones.filter((zone) => zone.key === state.zone) : zones.slice(0, ZONE_COLOURS.length);
  drawn.forEach((zone, n) => (zone.colour = ZONE_COLOURS[n]));
  return zones;
}

function zonePeriod(zones) {
  const shapes = zones.flatMap((zone) => zone.shapes);
  if (shapes[0].from === null) return "all years";
  const from = Math.min(...shapes.map((shape) => shape.from)),
    to = Math.max(...shapes.map((shape) => shape.to));
  if (from % 12 || (to + 1) % 12) return spanName(from, to);
  return [...new Set([yearOf(from), yearOf(to)])].join(" to ");
}

// Stroking every period's shape and then wiping their insides leaves the outline of their union.
function drawZones(pen, zones, pixelsPerKm) {
  const drawn = zones.filter((zone) => zone.colour),
    isAlone = drawn.length === 1;
  if (!drawn.length) return;
  const sheet = new OffscreenCanvas(pen.canvas.width, pen.canvas.height).getContext("2d");
  const transform = pen.getTransform().scale(pixelsPerKm);
  const stamp = (opacity, draw) => {
    sheet.reset();
    sheet.setTransform(transform);
    draw();
    pen.save();
    pen.resetTransform();
    pen.globalAlpha = opacity;
    pen.drawImage(sheet.canvas, 0, 0);
    pen.restore();
  };
  for (const { shapes, colour } of drawn) {
    for (const bound of isAlone ? Object.keys(BOUND_DASHES) : ["estimate"]) {
      const paths = shapes.filter((shape) => shape.bound === bound).map((shape) => pathOf(shape.rings));
      const fill = () => paths.forEach((path) => Object.assign(sheet, { fillStyle: colour }).fill(path));
      if (isAlone && bound === "estimate") stamp(0.1, fill);
      stamp(0.9, () => {
        Object.assign(sheet, { strokeStyle: colour, lineJoin: "round", lineWidth: 3 / pixelsPerKm });
        sheet.setLineDash(BOUND_DASHES[bound].map((dash) => dash / pixelsPerKm));
        paths.forEach((path) => sheet.stroke(path));
        sheet.globalCompositeOperation = "destination-out";
        fill();
      });
    }
  }
}
