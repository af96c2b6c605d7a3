// The time chart, and the controls that choose and play months.
const MARGIN = { left: 52, right: 6, top: 8, bottom: 18 };
let bars = [],
  player = null;

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

// As in a panel, an event counts in the period of its last day, and its deaths are divided by days.
function countBars(monthsPerBar) {
  const first = Math.floor(data.firstMonth / monthsPerBar),
    numberOf = (month) => Math.floor(month / monthsPerBar) - first;
  const counted = range(0, numberOf(data.lastMonth)).map((n) => {
    const from = Math.max((first + n) * monthsPerBar, data.firstMonth),
      to = Math.min((first + n + 1) * monthsPerBar - 1, data.lastMonth);
    const zeros = () => kinds.map(() => 0);
    return {
      from,
      to,
      start: firstDayOf(from),
      stop: firstDayOf(to + 1),
      events: zeros(),
      deaths: zeros(),
      hasToll: false,
    };
  });
  let lastEvent = -1;
  for (const row of current.anyDate) {
    const kind = rows.kind[row],
      start = rows.start[row],
      stop = rows.end[row] + 1;
    const last = Math.min(numberOf(endMonth[row]), counted.length - 1);
    if (rows.event[row] !== lastEvent) counted[last].events[kind] += 1;
    lastEvent = rows.event[row];
    for (let n = Math.max(numberOf(startMonth[row]), 0); n <= last && shareOf(row) !== null; n++) {
      const bar = counted[n];
      bar.deaths[kind] +=
        (shareOf(row) * Math.max(0, Math.min(stop, bar.stop) - Math.max(start, bar.start))) / (stop - start);
      bar.hasToll = true;
    }
  }
  return counted.map((bar) => ({ ...bar, coverage: coverage(countriesInQuestion(), bar.from, bar.to) }));
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

// One month such as April 1994 in Rwanda would flatten all others, so the axis stops short of a lone giant.
function axisTop(totals) {
  const [largest, second = 0] = totals.sort((a, b) => b - a);
  return Math.max(2, totals.filter(Boolean).length > 24 && largest > 4 * second ? 1.25 * second : largest);
}

function renderChart() {
  if ($("time").hidden) return;
  const { clientWidth, clientHeight } = $("chart"),
    width = clientWidth - MARGIN.left - MARGIN.right,
    base = clientHeight - MARGIN.bottom;
  const nMonths = data.lastMonth - data.firstMonth + 1,
    isMonthly = width / nMonths >= 2;
  bars = countBars(isMonthly ? 1 : 12);
  const xOf = (month) => MARGIN.left + ((month - data.firstMonth) / nMonths) * width;
  const most = axisTop(bars.map((bar) => sum(bar[state.measure]))),
    heightOf = (value) => (value / most) * (base - MARGIN.top);
  const box = (from, to, top, bottom, gap = 0) =>
    `M${xOf(from) + gap} ${top}H${xOf(to + 1) - gap}V${bottom}H${xOf(from) + gap}Z`;
  const wholeHeight = (some) => some.map((bar) => box(bar.from, bar.to, MARGIN.top, base)).join("");

  const columns = kinds.map(() => ""),
    gap = Math.min(1.5, width / bars.length / 10);
  for (const bar of bars) {
    let top = base;
    bar[state.measure].forEach(
      (value, kind) =>
        value && (columns[kind] += box(bar.from, bar.to, top, (top = Math.max(0, top - heightOf(value))), gap)),
    );
  }
  const stripes = shape("pattern", { id: "stripes", width: 5, height: 5, patternUnits: "userSpaceOnUse" });
  stripes.append(shape("path", { d: "M0 5L5 0", stroke: "#b9b5ad" }));
  const tick = roundDown(most / 2),
    everyMonths = [1, 3, 6, 12, 24, 60, 120, 600].find((n) => (n * width) / nMonths >= (n < 12 ? 62 : 44)) ?? 1200;
  const outside = [
    { from: data.firstMonth, to: state.from - 1 },
    { from: state.to + 1, to: data.lastMonth },
  ];
  $("chart").replaceChildren(
    stripes,
    shape("path", {
      class: "uncovered",
      d: wholeHeight(bars.filter((bar) => bar.coverage === "none")),
      fill: "url(#stripes)",
    }),
    shape("path", {
      d: wholeHeight(bars.filter((bar) => bar.coverage === "part")),
      fill: "url(#stripes)",
      opacity: 0.4,
    }),
    ...range(0, Math.floor(most / tick))
      .map((n) => n * tick)
      .flatMap((value) => [
        shape("path", { d: `M${MARGIN.left} ${base - heightOf(value)}h${width}`, stroke: "#ddd9d0" }),
        shape("text", { x: MARGIN.left - 5, y: base - heightOf(value) + 4, "text-anchor": "end" }, figure(value)),
      ]),
    ...columns.map((d, kind) => shape("path", { d, fill: kinds[kind].colour })),
    ...bars
      .filter((bar) => sum(bar[state.measure]) > most)
      .map((bar) => {
        const isLeft = xOf(bar.from) < clientWidth / 2,
          text = `▲ ${figure(sum(bar[state.measure]))}`;
        return shape(
          "text",
          { x: isLeft ? xOf(bar.to + 1) + 2 : xOf(bar.from) - 2, y: 10, "text-anchor": isLeft ? "start" : "end" },
          text,
        );
      }),
    shape("path", { d: wholeHeight(outside), fill: "#fff", opacity: 0.68 }),
    shape("path", { d: hasDates() ? wholeHeight([state]) : "", fill: "none", stroke: "#5e3c99" }),
    ...range(data.firstMonth, data.lastMonth)
      .filter((month) => month % everyMonths === 0 && xOf(month) < clientWidth - 30)
      .flatMap((month) => [
        shape("path", { d: `M${xOf(month)} ${base}v5`, stroke: "#8f8a80" }),
        shape("text", { x: xOf(month) + 2, y: base + 14 }, everyMonths < 12 ? monthName(month) : yearOf(month)),
      ]),
  );
  const hasGaps = bars.some((bar) => bar.coverage !== "full");
  $("chart").ariaLabel =
    `${state.measure === "deaths" ? "Deaths" : "Events"} per ${isMonthly ? "month" : "year"}${hasGaps ? "; hatched where not wholly covered" : ""}`;
  $("reading").value = $("chart").ariaLabel;
  for (const name of ["from", "to", "measure"]) $(name).value = state[name];
}

function barAt({ clientX }) {
  const { left, width } = $("chart").getBoundingClientRect();
  const share = (clientX - left - MARGIN.left) / (width - MARGIN.left - MARGIN.right);
  const month = data.firstMonth + Math.floor(share * (data.lastMonth - data.firstMonth + 1));
  return bars.find((bar) => month <= bar.to) ?? bars.at(-1);
}

function describeBar({ from, to, events, deaths, hasToll, coverage }) {
  const toll = hasToll || (!sum(events) && data.hasDeaths) ? count(sum(deaths), data.toll) : "deaths unknown";
  const counts = coverage === "none" && !sum(events) ? "no data" : `${count(sum(events), "event")}, ${toll}`;
  return `${spanName(from, to)}: ${counts}${coverage === "part" ? " (partly covered)" : ""}`;
}

let brushStart = null;
const brushed = (bar) => ({ from: Math.min(bar.from, brushStart.from), to: Math.max(bar.to, brushStart.to) });
$("chart").onpointerdown = (event) => {
  $("chart").setPointerCapture(event.pointerId);
  brushStart = { ...barAt(event), before: state };
};
$("chart").onpointermove = (event) => {
  const bar = barAt(event),
    span = brushStart && brushed(bar);
  if (span && (span.from !== state.from || span.to !== state.to)) change(span, true);
  $("reading").value = describeBar(bar);
};
$("chart").onpointerup = (event) => {
  if (brushStart) change(brushed(barAt(event)));
  brushStart = null;
};
$("chart").onpointercancel = () => {
  change(brushStart.before, true);
  brushStart = null;
};
$("chart").onpointerleave = () => ($("reading").value = $("chart").ariaLabel);

// The span of the same length before or after the chosen one. From all dates, the first or last month or year.
function nextSpan(direction) {
  const isLong = data.lastMonth - data.firstMonth >= 60;
  let [from, length] = [state.from + direction * (state.to - state.from + 1), state.to - state.from + 1];
  if (!hasDates()) {
    length = isLong ? 12 : 1;
    from = Math.floor((direction > 0 ? data.firstMonth : data.lastMonth) / length) * length;
  } else if (isLong && state.from === data.firstMonth && state.to % 12 === 11 && length < 12) {
    length = 12;
  }
  const span = { from: Math.max(from, data.firstMonth), to: Math.min(from + length - 1, data.lastMonth) };
  return span.from <= span.to ? span : null;
}

function stopPlaying() {
  clearInterval(player);
  player = null;
  $("play").textContent = "Play";
}

$("play").onclick = () => {
  if (player) return change({});
  if (state.to === data.lastMonth) state = { ...state, from: data.firstMonth, to: data.lastMonth };
  const step = () => (nextSpan(1) ? change(nextSpan(1), true) : change({}));
  $("play").textContent = "Pause";
  step();
  player = setInterval(step, 800);
};
$("earlier").onclick = () => change(nextSpan(-1));
$("later").onclick = () => change(nextSpan(1));
$("from").onchange = ({ target }) => change({ from: +target.value, to: Math.max(+target.value, state.to) });
$("to").onchange = ({ target }) => change({ to: +target.value, from: Math.min(+target.value, state.from) });
$("measure").onchange = ({ target }) => change({ measure: target.value });
$("time").hidden = data.firstMonth === data.lastMonth;
$("measure").hidden = !data.hasDeaths;
for (const name of ["from", "to"])
  $(name).append(...range(data.firstMonth, data.lastMonth).map((month) => new Option(monthName(month), month)));
