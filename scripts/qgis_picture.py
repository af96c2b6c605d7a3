"""Lay out one of the manual's pictures from a project: python3 scripts/qgis_picture.py PROJECT.qgs OUT.png CREDIT

It needs the Python that has QGIS. The layers keep the project's styles; OUT's name picks the frame.
"""

import os
import sys
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from qgis import core
from qgis.PyQt.QtCore import QRectF, QSize, Qt
from qgis.PyQt.QtGui import QColor, QFont


class Frame(NamedTuple):
    size_mm: tuple[int, int]
    west_east_south: tuple[float, float, float]
    layers: list[str]
    legend_mm: tuple[int, int]
    days: tuple[datetime, datetime] | None = None


FRAMES = {
    "qgis.png": Frame((400, 215), (-19, 53, -9.5), ["Events (ged)", "Zones with their bounds"], (6, 155)),
    "qgis-somalia.png": Frame(
        (230, 190),
        (38.5, 57, -2.7),
        ["somalia (pinned)", "Deaths per month, admin1 (somalia)"],
        (130, 125),
        (datetime(2020, 3, 1), datetime(2020, 4, 1)),
    ),
}


def main(project_file: str, picture: str, credit: str) -> None:
    frame = FRAMES[Path(picture).name]
    (width, height), (west, east, south) = frame.size_mm, frame.west_east_south
    project = core.QgsProject.instance()
    if not project.read(project_file):
        sys.exit(project.error())
    layout = core.QgsLayout(project)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize(core.QgsLayoutSize(width, height))

    view = core.QgsLayoutItemMap(layout)
    view.attemptSetSceneRect(QRectF(0, 0, width, height))
    view.setExtent(core.QgsRectangle(west, south, east, south + (east - west) * height / width))
    parts = (project.readNumEntry("Gui", f"/CanvasColor{name}Part")[0] for name in ("Red", "Green", "Blue"))
    view.setBackgroundColor(QColor(*parts))
    layers = [project.mapLayersByName(name)[0] for name in frame.layers]
    view.setLayers(
        layers + [node.layer() for node in project.layerTreeRoot().findGroup("Borders").findLayers()]
    )
    if frame.days:
        view.setIsTemporal(True)
        view.setTemporalRange(core.QgsDateTimeRange(*frame.days, True, False))
    layout.addLayoutItem(view)

    legend = core.QgsLayoutItemLegend(layout)
    legend.setLinkedMap(view)
    legend.setAutoUpdateModel(False)
    root = legend.model().rootGroup()
    root.clear()
    for layer in layers:
        entry = root.addLayer(layer)
        core.QgsLegendRenderer.setNodeLegendStyle(entry, core.QgsLegendStyle.Hidden)
    legend.setLegendFilterByMapEnabled(True)
    legend.setSplitLayer(True)
    legend.setColumnCount(2)
    legend.setBoxSpace(4)
    legend.setStyleFont(core.QgsLegendStyle.SymbolLabel, QFont("Sans Serif", 11))
    legend.attemptMove(core.QgsLayoutPoint(*frame.legend_mm))
    layout.addLayoutItem(legend)

    label = core.QgsLayoutItemLabel(layout)
    label.setText(credit)
    label.setFont(QFont("Sans Serif", 9))
    label.setVAlign(Qt.AlignVCenter)
    label.setMarginX(6)
    label.setBackgroundEnabled(True)
    label.attemptSetSceneRect(QRectF(0, height - 7, width, 7))
    layout.addLayoutItem(label)

    image = core.QgsLayoutExporter(layout).renderPageToImage(0, QSize(), 110)
    image.save(picture)


if __name__ == "__main__":
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = core.QgsApplication([], False)
    application.initQgis()
    main(*sys.argv[1:])
