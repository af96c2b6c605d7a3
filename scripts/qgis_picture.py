"""Lay out the README's picture from a project: python3 scripts/qgis_picture.py PROJECT.qgs OUT.png CREDIT

It needs the Python that has QGIS. The layers keep the project's styles; only the frame is chosen here.
"""

import os
import sys

from qgis import core
from qgis.PyQt.QtCore import QRectF, QSize, Qt
from qgis.PyQt.QtGui import QColor, QFont

WIDTH_MM, HEIGHT_MM = 400, 215
WEST, EAST, SOUTH = -19, 53, -9.5


def main(project_file: str, picture: str, credit: str) -> None:
    project = core.QgsProject.instance()
    if not project.read(project_file):
        sys.exit(project.error())
    layout = core.QgsLayout(project)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize(core.QgsLayoutSize(WIDTH_MM, HEIGHT_MM))

    view = core.QgsLayoutItemMap(layout)
    view.attemptSetSceneRect(QRectF(0, 0, WIDTH_MM, HEIGHT_MM))
    view.setExtent(core.QgsRectangle(WEST, SOUTH, EAST, SOUTH + (EAST - WEST) * HEIGHT_MM / WIDTH_MM))
    parts = (project.readNumEntry("Gui", f"/CanvasColor{name}Part")[0] for name in ("Red", "Green", "Blue"))
    view.setBackgroundColor(QColor(*parts))
    layout.addLayoutItem(view)

    legend = core.QgsLayoutItemLegend(layout)
    legend.setLinkedMap(view)
    legend.setAutoUpdateModel(False)
    root = legend.model().rootGroup()
    root.clear()
    for name in ("Events (ged)", "Zones with their bounds"):
        entry = root.addLayer(project.mapLayersByName(name)[0])
        core.QgsLegendRenderer.setNodeLegendStyle(entry, core.QgsLegendStyle.Hidden)
    legend.setLegendFilterByMapEnabled(True)
    legend.setSplitLayer(True)
    legend.setColumnCount(2)
    legend.setBoxSpace(4)
    legend.setStyleFont(core.QgsLegendStyle.SymbolLabel, QFont("Sans Serif", 11))
    legend.attemptMove(core.QgsLayoutPoint(6, HEIGHT_MM - 60))
    layout.addLayoutItem(legend)

    label = core.QgsLayoutItemLabel(layout)
    label.setText(credit)
    label.setFont(QFont("Sans Serif", 9))
    label.setVAlign(Qt.AlignVCenter)
    label.setMarginX(6)
    label.setBackgroundEnabled(True)
    label.attemptSetSceneRect(QRectF(0, HEIGHT_MM - 7, WIDTH_MM, 7))
    layout.addLayoutItem(label)

    image = core.QgsLayoutExporter(layout).renderPageToImage(0, QSize(), 110)
    image.save(picture)


if __name__ == "__main__":
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = core.QgsApplication([], False)
    application.initQgis()
    main(*sys.argv[1:])
