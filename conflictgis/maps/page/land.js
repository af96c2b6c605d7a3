// Countries, hatched where the source did not look, and the shading of areas.
function hatch(background, colour, gap) {
  const pen = new OffscreenCanvas(gap, gap).getContext("2d");
  Object.assign(pen, { fillStyle: background, strokeStyle: colour, lineWidth: 0.8 }).fillRect(0, 0, gap, gap);
  pen.stroke(new Path2D(`M0 ${gap}L${gap} 0`));
  return pen.createPattern(pen.canvas, "repeat");
}
const LAND_FILLS = {
  full: data.colours.land,
  part: hatch(data.colours.land, "#cfcbc3", 10),
  none: hatch("#ebe9e4", "#cbc7bf", 7),
};
const COVERAGE_NOTES = {
  full: "",
  part: "Covered for only part of these dates",
  none: "Not covered, or outside the selection",
};
let clickedArea;

function addPolygon(rings, style, describe) {
  const polygon = L.polygon(rings.map(vertices), {
    smoothFactor: 0.5,
    fillOpacity: 1,
    interactive: Boolean(describe),
    ...style,
  });
  return polygon.on("click", () => (clickedArea = describe())).addTo(map);
}

function addLand() {
  const coverageOf = (code) =>
    state.country < 0 || countries.code[state.country] === code ? coverage([code], state.from, state.to) : "none";
  const land = data.borders
    .filter((border) => border.isCountry)
    .map(({ name, code, rings }) => ({
      code,
      polygon: addPolygon(rings, { stroke: false }, () => [name, COVERAGE_NOTES[coverageOf(code)]]),
    }));
  const shades = (data.shading?.areas ?? []).map(({ name, text, colour, rings }) =>
    addPolygon(rings, { fillColor: colour ?? LAND_FILLS.none, color: data.colours.province, weight: 0.6 }, () =>
      isFiltered() ? [name] : [name, `${data.shading.label}: ${text}`],
    ),
  );
  for (const isCountry of [false, true]) {
    const color = data.colours[isCountry ? "border" : "province"];
    for (const border of data.borders)
      if (border.isCountry === isCountry) addPolygon(border.rings, { fill: false, color, weight: 0.8 });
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
