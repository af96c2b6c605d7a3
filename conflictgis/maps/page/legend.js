// The legend's entries as [colour, shape, text], which a picture takes too.
function legendEntries() {
  const { markers } = markersNow(),
    drawn = current.zones.filter((zone) => zone.colour);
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
  const { largest } = markersNow(),
    top = roundDown(largest);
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
    ...legendEntries().map(([colour, shape, text]) =>
      element("p", {}, colour && key(colour, shape), colour ? text : element("b", {}, text)),
    ),
  );
}
