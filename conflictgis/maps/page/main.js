// Everything on the page is drawn from `state`, through `current`: the rows and zones that it chooses.
let current;

function render() {
  const largest = player ? markersNow().largest : 0;
  const found = filterRows();
  current = {
    ...found,
    zones: chooseZones(found.shown),
    coverages: paintLand(),
    markersAt: remembering((zoom) => mergeMarkers(found.shown, crs.scale(zoom), largest)),
  };
  Object.assign(list, { length: PAGE_LENGTH, only: null });
  map.closePopup();
  tiles.forEach(paintTile);
  keepingFocus(() =>
    [renderTotals, renderKinds, renderPanel, renderChart, renderLegend, renderSql].forEach((part) => part()),
  );
}

map.setMinZoom(map.getBoundsZoom(frame) - 3);
showView();
const paintLand = addLand();
render();
addTiles();
map.on("moveend", rememberView).on("zoomend", renderLegend);
addEventListener("resize", renderChart);
addEventListener("popstate", () => {
  stopPlaying();
  state = readAddress();
  render();
  showView();
});
document.body.dataset.ready = "";
