// The totals, the filters, and the lists of who fought, of events and of zones.
const PAGE_LENGTH = 12;
const TABS = {
  Dyads: dyads.id.length && (() => tallyList("dyad", (row) => casts.dyad[rows.cast[row]])),
  Actors: actors.id.length && (() => tallyList("actor", (row) => casts.actors[rows.cast[row]])),
  Countries: countries.id.length > 1 && (() => tallyList("country", (row) => rows.country[row])),
  Events: eventList,
  Zones: data.zonings.length && zoneList,
};
// `only` narrows the list of events to a marker or the view, and never changes the totals.
const list = { tab: Object.keys(TABS).find((tab) => TABS[tab]), length: PAGE_LENGTH, order: "deadliest", only: null };

function tallyRow(tag, properties, name, tally) {
  const figures = tally ? [figure(tally.events), tally.hasToll ? figure(tally.deaths) : "unknown"] : [];
  return element(
    tag,
    { className: "tally", ...properties },
    element("span", {}, ...name),
    ...figures.map((text) => element("span", { className: "figure" }, text)),
  );
}
const headings = (first) =>
  element(
    "div",
    { className: "tally heading" },
    element("span", {}, first),
    ...["Events", "Deaths"].map((text) => element("span", { className: "figure" }, text)),
  );

function filterNames() {
  return [
    hasDates() && [spanName(state.from, state.to), ["from", "to"]],
    ...Object.entries(TABLES).map(([name, table]) => state[name] >= 0 && [table.name[state[name]], [name]]),
    state.hidden.length && [
      `Without ${state.hidden.length > 2 ? count(state.hidden.length, "type") : state.hidden.map((kind) => kinds[kind].label).join(", ")}`,
      ["hidden"],
    ],
    state.precise && ["Precise places", ["precise"]],
  ].filter(Boolean);
}

function renderTotals() {
  const tally = tallyOf(current.shown),
    covered = coverage(countriesInQuestion(), state.from, state.to);
  const [start, stop] = [
    Math.max(firstDayOf(state.from), data.firstDay),
    Math.min(firstDayOf(state.to + 1), data.lastDay + 1),
  ];
  const straddling = tallyOf(current.shown.filter((row) => rows.start[row] < start || rows.end[row] >= stop)).events;
  current.isUnknown = covered === "none" && !tally.events;
  $("totals").textContent = current.isUnknown ? "No data" : tally;
  $("dates").textContent = spanName(state.from, state.to);
  $("caveats").textContent = [
    current.isUnknown && "The source does not cover these dates here.",
    covered !== "full" && !current.isUnknown && "The source covers only part of these dates or countries.",
    tally.unknown && tally.hasToll && `The toll of ${count(tally.unknown, "event")} is unknown.`,
    straddling && `Includes all of ${count(straddling, "event")} partly outside these dates.`,
  ]
    .filter(Boolean)
    .join(" ");

  const zone = state.zone && [
    [`Zone: ${data.zonings[state.zoning]?.groups.find(({ key }) => key === state.zone)?.name ?? state.zone}`, ["zone"]],
  ];
  $("chips").replaceChildren(
    ...[...filterNames(), ...(zone || [])].map(([text, names]) => {
      const onclick = () => change(Object.fromEntries(names.map((name) => [name, FRESH[name]])));
      return element("button", { onclick, ariaLabel: `Remove the filter ${text}` }, `${text}  ×`);
    }),
  );
}

function renderKinds() {
  const tallies = tallyBy(current.anyKind, (row) => rows.kind[row]);
  $("kinds").replaceChildren(
    $("kinds").firstElementChild,
    headings("Type"),
    ...kinds.map(({ label, colour }, kind) => {
      const others = state.hidden.filter((other) => other !== kind);
      const box = element("input", { type: "checkbox", id: `kind-${kind}`, checked: !state.hidden.includes(kind) });
      box.onchange = () => change({ hidden: box.checked ? others : [...others, kind] });
      return tallyRow(
        "label",
        {},
        [box, key(colour), element("span", {}, label)],
        tallies.get(kind) ?? (current.isUnknown ? null : new Tally()),
      );
    }),
  );
  $("precise").checked = state.precise;
}
$("precise").onchange = ({ target }) => change({ precise: target.checked });
$("precision").hidden = !places.precision.some((precision) => precision > data.districtPrecision);

function paged(items, draw) {
  const rest = items.length - list.length;
  const onclick = () => {
    list.length *= 4;
    keepingFocus(renderPanel);
  };
  return [
    ...items.slice(0, list.length).map(draw),
    rest > 0 && element("button", { id: "more", className: "more", onclick }, `Show more (${figure(rest)} left)`),
  ];
}

function tallyList(name, keysOf) {
  const ranked = [...tallyBy(current.shown, keysOf)].filter(([n]) => n >= 0).sort((a, b) => byMeasure(a[1], b[1]));
  return [
    headings(name === "actor" ? "On either side, so rows overlap" : "Choose one to filter"),
    ...paged(ranked, ([n, tally]) => {
      const onclick = () => change({ [name]: state[name] === n ? -1 : n });
      return tallyRow(
        "button",
        { id: `${name}-${n}`, onclick, ariaPressed: state[name] === n },
        [TABLES[name].name[n]],
        tally,
      );
    }),
  ];
}

function eventList() {
  const firsts = (list.only?.rows ?? current.shown).filter(
    (row, n, all) => !n || rows.event[row] !== rows.event[all[n - 1]],
  );
  const rank = list.order === "latest" ? (row) => rows.start[row] : (row) => rows.toll[row] ?? -1;
  firsts.sort((a, b) => rank(b) - rank(a));
  const order = element(
    "select",
    { id: "order", ariaLabel: "Order" },
    new Option("Deadliest first", "deadliest"),
    new Option("Latest first", "latest"),
  );
  order.value = list.order;
  order.onchange = () => {
    list.order = order.value;
    keepingFocus(renderPanel);
  };
  const all = list.only && element("button", { onclick: () => listOnly() }, "List all");
  const heading = element(
    "b",
    { id: "listed" },
    `${list.only ? `${list.only.name}: ` : ""}${current.isUnknown ? "No data" : count(firsts.length, "event")}`,
  );
  return [element("div", { className: "row" }, heading, order, all), ...paged(firsts, eventEntry)];
}

function eventEntry(row) {
  const [start, end, toll, place] = [rows.start[row], rows.end[row], rows.toll[row], rows.place[row]];
  const facts = [
    isoDay(start) + (end > start ? ` to ${isoDay(end)}` : ""),
    (toll === null ? "deaths unknown" : count(toll, data.toll)) +
      (nPlaces[rows.event[row]] > 1 ? ` in ${nPlaces[rows.event[row]]} places` : ""),
    places.name[place],
  ]
    .filter(Boolean)
    .join(", ");
  const who = casts.name[rows.cast[row]],
    { colour, label } = kinds[rows.kind[row]];
  const entry = element(
    "details",
    {},
    element(
      "summary",
      {},
      key(colour, ["", "ring", "diamond"][places.shape[place]]),
      element("b", {}, who),
      element("p", {}, facts),
    ),
  );
  entry.ontoggle = async () => {
    if (!entry.open) return;
    const { id, note } = await readNotes();
    const lines = [
      note[row],
      [label, SHAPE_NOTES[places.shape[place]].toLowerCase(), `id ${id[row]}`].filter(Boolean).join(", "),
    ];
    entry.replaceChildren(
      entry.firstChild,
      ...lines.filter(Boolean).map((line) => element("p", { className: "faint" }, line)),
    );
    entry.firstChild.focus({ preventScroll: true });
    openPopup(positionOf(place), who, facts);
  };
  return entry;
}

function zoneList() {
  const fits = element(
    "select",
    { id: "zoning", ariaLabel: "Zoning" },
    ...data.zonings.map(({ name }, n) => new Option(name, n)),
    new Option("No zones", -1),
  );
  fits.value = state.zoning;
  fits.onchange = () => change({ zoning: +fits.value });
  return [
    element("div", { className: "row" }, fits),
    state.zoning >= 0 && headings(current.zones.length ? "Choose one to see it alone" : "None in these dates"),
    ...paged(current.zones, ({ key: id, name, colour, tally }) => {
      const onclick = () => change({ zone: state.zone === id ? "" : id });
      return tallyRow(
        "button",
        { id: `zone-${id}`, onclick, ariaPressed: state.zone === id },
        [key(colour ?? "transparent", "outline"), name],
        tally,
      );
    }),
  ];
}

function renderPanel() {
  $("tabs").replaceChildren(
    ...Object.keys(TABS)
      .filter((tab) => TABS[tab])
      .map((tab) => {
        const onclick = () => {
          Object.assign(list, { tab, length: PAGE_LENGTH });
          keepingFocus(renderPanel);
        };
        return element("button", { id: `tab-${tab}`, onclick, ariaPressed: list.tab === tab }, tab);
      }),
  );
  $("panel").replaceChildren(...TABS[list.tab]().filter(Boolean));
}

function listOnly(name, some) {
  Object.assign(list, { tab: "Events", length: PAGE_LENGTH, only: some && { name, rows: some } });
  renderPanel();
}

function focusPanel() {
  $("tabs").scrollIntoView({ block: "nearest" });
  ($("panel").querySelector("summary") ?? $("panel")).focus();
}

// Drawing a list again replaces the control that was just used.
function keepingFocus(draw) {
  const { id } = document.activeElement;
  draw();
  if (id && document.activeElement.id !== id) ($(id) ?? $("panel")).focus({ preventScroll: true });
}
