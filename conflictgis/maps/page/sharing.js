// The current view as a link, a picture, a table and a query.
function download(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function renderSql() {
  const chosen = selection();
  $("sql").textContent = chosen
    ? `SELECT count(DISTINCT event_id) AS events, sum(deaths_share) AS deaths FROM conflict.selected_locations('${chosen.replaceAll("'", "''")}')`
    : "No selection names just these types.";
}

$("link").onclick = async () => {
  rememberView();
  try {
    await navigator.clipboard.writeText(location.href);
    $("link").textContent = "Copied";
    setTimeout(() => ($("link").textContent = "Copy link"), 1500);
  } catch {
    prompt("The link to this view:", location.href);
  }
};

// A spreadsheet would run text that starts like a formula.
const csvCell = (value) =>
  typeof value === "string" ? `"${value.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"` : (value ?? "");

$("csv").onclick = async () => {
  const { id, note } = await readNotes(),
    of = (column) => (row) => places[column][rows.place[row]];
  const columns = {
    source_event_id: (row) => id[row],
    date_start: (row) => isoDay(rows.start[row]),
    date_end: (row) => isoDay(rows.end[row]),
    type: (row) => kinds[rows.kind[row]].label,
    actors: (row) => casts.name[rows.cast[row]],
    country: (row) => countries.name[rows.country[row]],
    place: of("name"),
    longitude: of("longitude"),
    latitude: of("latitude"),
    geo_precision: of("precision"),
    n_locations: (row) => nPlaces[rows.event[row]],
    deaths_share: (row) => shareOf(row),
    note: (row) => note[row],
  };
  const lines = current.shown.map((row) =>
    Object.values(columns)
      .map((column) => csvCell(column(row)))
      .join(),
  );
  download(
    new Blob(["\ufeff", [Object.keys(columns).join(), ...lines, ""].join("\r\n")], { type: "text/csv" }),
    "events.csv",
  );
};

$("picture").onclick = () => {
  const SCALE = 2,
    PAD = 12,
    view = $("map").getBoundingClientRect();
  const canvas = element("canvas", { width: view.width * SCALE, height: (view.height + 1200) * SCALE }),
    pen = canvas.getContext("2d");
  pen.scale(SCALE, SCALE);
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, view.width, view.height + 1200);
  let x = PAD,
    y = PAD;
  // Items flow from left to right, and wrap like words.
  const advance = (width, lineHeight) => {
    if (x > PAD && x + width > view.width - PAD) [x, y] = [PAD, y + lineHeight];
    return (x += width) - width;
  };
  const setFont = (size, weight = "") =>
    Object.assign(pen, {
      font: `${weight} ${size}px system-ui, sans-serif`,
      fillStyle: "#33312e",
      textBaseline: "top",
    });
  const paragraph = (text, size, weight) => {
    setFont(size, weight);
    for (const word of text.split(/(?<= )/)) pen.fillText(word, advance(pen.measureText(word).width, size * 1.35), y);
    [x, y] = [PAD, y + (text ? size * 1.45 : 0)];
  };
  paragraph(document.title, 18, "bold");
  paragraph(
    [
      $("totals").textContent,
      $("dates").textContent,
      ...filterNames()
        .slice(hasDates())
        .map(([text]) => text),
    ].join(". "),
    13,
  );
  paragraph($("caveats").textContent, 11);

  pen.save();
  pen.clip(new Path2D(`M0 ${y}h${view.width}v${view.height}H0Z`));
  pen.fillStyle = data.colours.sea;
  pen.fillRect(0, y, view.width, view.height);
  for (const layer of [...map.getPane("overlayPane").querySelectorAll("canvas"), ...tiles.keys()]) {
    const { left, top, width, height } = layer.getBoundingClientRect();
    pen.drawImage(layer, left - view.left, y + top - view.top, width, height);
  }
  pen.restore();
  y += view.height + PAD * 2;

  const entries = [
    ...sizeSteps().map(([value, radius]) => ["#b5b0a6", "", `${figure(value)} ${state.measure}`, radius]),
    ...kinds
      .filter((_, kind) => !state.hidden.includes(kind))
      .slice(0, 12)
      .map(({ colour, label }) => [colour, "", label]),
    ...legendEntries(),
  ];
  for (const [colour, look, text, radius = colour ? 5 : 0] of entries) {
    setFont(11, colour ? "" : "bold");
    const left = advance(2 * radius + pen.measureText(text).width + 18, 30),
      [cx, cy] = [left + radius, y + 6];
    pen.fillText(text, left + 2 * radius + 4, y);
    if (!colour) continue;
    const mark = new Path2D(
      look === "diamond"
        ? `M${cx - 6} ${cy}l6 6l6-6l-6-6Z`
        : /patch|outline/.test(look)
          ? `M${left} ${cy - 5}h10v10h-10Z`
          : "",
    );
    if (/^(ring)?$/.test(look)) mark.arc(cx, cy, radius, 0, 2 * Math.PI);
    pen.fillStyle = pen.strokeStyle = /uncovered/.test(look)
      ? LAND_FILLS.none
      : /partly/.test(look)
        ? LAND_FILLS.part
        : colour;
    pen[/ring|diamond|outline/.test(look) ? "stroke" : "fill"](mark);
  }
  [x, y] = [PAD, y + 34];
  for (const credit of document.querySelectorAll("footer p")) paragraph(credit.textContent, 9);

  const cropped = element("canvas", { width: canvas.width, height: (y + PAD) * SCALE });
  cropped.getContext("2d").drawImage(canvas, 0, 0);
  cropped.toBlob((blob) => download(blob, "map.png"));
};
