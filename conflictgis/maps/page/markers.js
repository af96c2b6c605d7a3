// Markers, which each stand for the places within a few pixels of their deadliest one, and place names.
const MERGE_PX = 16,
  LARGEST_PX = 20,
  SMALLEST_PX = 2.6;
const FILLED = 0,
  RING = 1,
  DIAMOND = 2;
const cellKey = (column, line) => column * 2 ** 26 + line;

// `largest` is the value that gets the largest marker; Play passes the one before, so that frames compare.
function mergeMarkers(shown, pixelsPerKm, largest = 0) {
  const weight = new Float64Array(places.x.length),
    used = [];
  for (const row of shown) {
    const place = rows.place[row];
    if (!weight[place]) used.push(place);
    weight[place] += 1 + (state.measure === "deaths" ? (shareOf(row) ?? 0) : 0);
  }
  used.sort((a, b) => weight[b] - weight[a] || a - b);

  const markers = [],
    markerOf = [],
    cells = new Map();
  for (const place of used) {
    const x = places.x[place] * pixelsPerKm,
      y = -places.y[place] * pixelsPerKm,
      shape = places.shape[place];
    const column = Math.floor(x / MERGE_PX),
      line = Math.floor(y / MERGE_PX);
    let marker;
    for (let n = 0; n < 9 && !marker; n++) {
      const near = cells.get(cellKey(column - 1 + (n % 3), line - 1 + Math.floor(n / 3)));
      marker = near?.find((other) => other.shape === shape && Math.hypot(other.x - x, other.y - y) < MERGE_PX);
    }
    if (!marker) {
      marker = { x, y, shape, places: [], rows: [], tally: new Tally(), slices: [] };
      markers.push(marker);
      cells.set(cellKey(column, line), [...(cells.get(cellKey(column, line)) ?? []), marker]);
    }
    marker.places.push(place);
    markerOf[place] = marker;
  }
  for (const row of shown) {
    const marker = markerOf[rows.place[row]];
    marker.rows.push(row);
    marker.tally.add(row);
    (marker.slices[rows.kind[row]] ??= new Tally()).add(row);
  }
  // Outlines hide nothing, and one or two giants must not shrink all others to dots, so these may grow larger.
  const sizes = markers
    .map(({ tally, shape }) => tally[state.measure] / (shape === FILLED ? 1 : 4))
    .sort((a, b) => b - a);
  largest = Math.max(largest, 50, (sizes[0] ?? 0) / (markers.length > 20 ? 4 : 1), sizes[2] ?? 0);
  for (const marker of markers) marker.radius = radiusOf(marker.tally[state.measure], largest);
  return { markers: markers.sort((a, b) => b.radius - a.radius), markerOf, largest };
}

function radiusOf(value, largest) {
  return Math.max(SMALLEST_PX, Math.min(LARGEST_PX, $("map").clientWidth / 26) * Math.sqrt(value / largest));
}

// The smallest marker under a point, else the nearest within a finger's reach.
function markerAt(markers, { x, y }, reach) {
  const gap = (marker) => Math.hypot(marker.x - x, marker.y - y) - marker.radius;
  return (
    markers.findLast((marker) => gap(marker) <= 0) ??
    markers.filter((marker) => gap(marker) <= reach).sort((a, b) => gap(a) - gap(b))[0]
  );
}

function drawMarker(pen, { x, y, radius, shape, slices, tally }) {
  const measure = tally[state.measure] ? state.measure : "events";
  const total = slices.reduce((sum, slice) => sum + slice[measure], 0);
  const outline = new Path2D();
  if (shape === DIAMOND)
    for (const [dx, dy] of [
      [1, 0],
      [0, 1],
      [-1, 0],
      [0, -1],
    ])
      outline.lineTo(x + dx * (radius + 2), y + dy * (radius + 2));
  else outline.arc(x, y, radius + shape / 2, 0, 2 * Math.PI);
  outline.closePath();
  let angle = -Math.PI / 2;
  slices.forEach((slice, kind) => {
    const wedge = new Path2D(),
      turn = (2 * Math.PI * slice[measure]) / total;
    wedge.moveTo(x, y);
    wedge.arc(x, y, shape === FILLED ? radius : radius + 5, angle, (angle += turn));
    pen.fillStyle = pen.strokeStyle = kinds[kind].colour;
    pen.save();
    if (shape === FILLED) {
      pen.globalAlpha = 0.85;
      pen.fill(wedge);
    } else {
      pen.lineWidth = 1.6;
      pen.clip(wedge);
      pen.stroke(outline);
    }
    pen.restore();
  });
  if (shape !== FILLED) return;
  pen.strokeStyle = "#fffc";
  pen.lineWidth = 0.7;
  pen.stroke(outline);
}

// Names in order of importance, each where no earlier one is near.
function placeLabels(pixelsPerKm) {
  const CELL_PX = 16,
    taken = new Set(),
    labels = [];
  const { text, x: xs, y: ys, widthKm } = data.labels;
  text.forEach((name, n) => {
    const isCountry = widthKm[n] > 0,
      half = name.length * (isCountry ? 4 : 3);
    if (isCountry && widthKm[n] * pixelsPerKm < half * 1.2) return;
    if (!isCountry && pixelsPerKm < 0.2) return;
    const x = xs[n] * pixelsPerKm,
      y = -ys[n] * pixelsPerKm,
      column = Math.floor(x / CELL_PX),
      line = Math.floor(y / CELL_PX);
    const across = Math.ceil(half / CELL_PX),
      room = isCountry ? 0 : 2;
    for (let c = column - across; c <= column + across; c++) if (taken.has(cellKey(c, line))) return;
    for (let c = column - across - room; c <= column + across + room; c++) {
      for (let l = line - 1 - room; l <= line + 1 + room; l++) taken.add(cellKey(c, l));
    }
    labels.push({ name, x, y, isCountry, radius: half * 1.5 + 12 });
  });
  return labels;
}

function drawLabel(pen, { name, x, y, isCountry }) {
  Object.assign(pen, {
    font: "11px system-ui, sans-serif",
    textAlign: "center",
    lineJoin: "round",
    lineWidth: 2.5,
    strokeStyle: "#fffd",
  });
  pen.fillStyle = isCountry ? "#77736c" : "#26241f";
  pen.strokeText(name, x, y - (isCountry ? -4 : 7));
  pen.fillText(name, x, y - (isCountry ? -4 : 7));
}
