"""Runs under the Python that has QGIS: evaluates one call per line of stdin and answers in JSON."""

import json
import sys
from collections import Counter

from qgis.core import (
    QgsApplication,
    QgsDataSourceUri,
    QgsDateTimeRange,
    QgsExpression,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsFeatureRequest,
    QgsInterval,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsProviderRegistry,
    QgsRectangle,
    QgsRenderContext,
    QgsTemporalNavigationObject,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDateTime, QSize, Qt
from qgis.PyQt.QtGui import QColor

application = QgsApplication([], False)
application.initQgis()
project = QgsProject.instance()


def open_project(path):
    project.clear()
    assert project.read(path)
    span = project.timeSettings().temporalRange()
    return {
        "crs": project.crs().authid(),
        "time": [span.begin().toString(Qt.ISODate), span.end().toString(Qt.ISODate)],
        "layers": {
            entry.name(): describe(entry.layer()) | {"is_visible": entry.isVisible()}
            for entry in project.layerTreeRoot().findLayers()
        },
    }


def drag_in_all(connection):
    """Every layer as the browser panel finds and adds it: its first key column, and the default style."""
    project.clear()
    database = QgsProviderRegistry.instance().providerMetadata("postgres").createConnection(connection, {})
    for table in database.tables("conflict"):
        if table.geometryColumn():
            uri = QgsDataSourceUri(connection)
            uri.setDataSource("conflict", table.tableName(), table.geometryColumn())
            uri.setKeyColumn(table.primaryKeyColumns()[0])
            uri.setWkbType(table.geometryColumnTypes()[0].wkbType)
            layer = QgsVectorLayer(
                uri.uri(), table.tableName(), "postgres", QgsVectorLayer.LayerOptions(False)
            )
            layer.loadDefaultStyle()
            project.addMapLayer(layer)
    return {layer.name(): describe(layer) for layer in project.mapLayers().values()}


def save_style(name, style_name, title):
    """As a user saves a default style of their own."""
    [layer] = project.mapLayersByName(name)
    layer.setDisplayExpression(title)
    return layer.saveStyleToDatabase(style_name, "Mine", True, "")


def describe(layer):
    if not layer.isValid():
        return {"is_valid": False}
    context = layer.createExpressionContext()
    time, renderer = layer.temporalProperties(), layer.renderer()
    render_context = QgsRenderContext()
    render_context.setExpressionContext(context)
    used = set(renderer.usedAttributes(render_context)) | renderer.orderBy().usedAttributes()
    # A renderer lists its whole expression beside the columns in it.
    used = {name for name in used if name.isidentifier()}
    for text in (layer.displayExpression(), time.startExpression(), time.endExpression()):
        used |= QgsExpression(text).referencedColumns()
    used |= {time.startField(), time.endField()}
    return {
        "is_valid": True,
        "key": [layer.fields()[index].name() for index in layer.primaryKeyAttributes()],
        "type": QgsWkbTypes.displayString(layer.wkbType()),
        "crs": layer.crs().authid(),
        "count": layer.featureCount(),
        "title": layer.displayExpression(),
        "legend": [item.label() for item in renderer.legendSymbolItems()],
        "is_timed": time.isActive(),
        "is_editable": layer.supportsEditing(),
        "unknown_columns": sorted(used - set(layer.fields().names()) - {""}),
    }


def legend_labels(name):
    """The legend entry under which each feature is drawn, by key."""
    [layer] = project.mapLayersByName(name)
    renderer, context = layer.renderer().clone(), QgsRenderContext()
    context.setExpressionContext(layer.createExpressionContext())
    labels = {item.ruleKey(): item.label() for item in renderer.legendSymbolItems()}
    renderer.startRender(context, layer.fields())
    found = {}
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        found[feature[0]] = [labels[key] for key in renderer.legendKeysForFeature(feature, context)]
    renderer.stopRender(context)
    return found


def keys_in_box(name, box):
    [layer] = project.mapLayersByName(name)
    return [feature[0] for feature in layer.getFeatures(QgsFeatureRequest(QgsRectangle(*box)))]


def painted_pixels(name, box, days=None):
    """How much of a map the layer covers, with the time slider on [first day, day after the last)."""
    return sum(n for colour, n in colours(name, box, days).items() if colour != "#ffffff")


def slider_frames(*numbers):
    """The days that some steps of the project's slider show."""
    settings, slider = project.timeSettings(), QgsTemporalNavigationObject()
    slider.setTemporalExtents(settings.temporalRange())
    slider.setFrameDuration(QgsInterval(settings.timeStep(), settings.timeStepUnit()))
    spans = map(slider.dateTimeRangeForFrameNumber, numbers)
    return [[end.toString("yyyy-MM-dd") for end in (span.begin(), span.end())] for span in spans]


def colours(name, box, days=None):
    settings = QgsMapSettings()
    settings.setLayers(project.mapLayersByName(name))
    settings.setDestinationCrs(settings.layers()[0].crs())
    settings.setOutputSize(QSize(120, 120))
    settings.setExtent(QgsRectangle(*box))
    settings.setBackgroundColor(QColor("white"))
    if days:
        settings.setIsTemporal(True)
        begin, end = (QDateTime.fromString(f"{day}T00:00:00Z", Qt.ISODate) for day in days)
        settings.setTemporalRange(QgsDateTimeRange(begin, end, True, False))
    context = QgsExpressionContext()
    context.appendScope(QgsExpressionContextUtils.mapSettingsScope(settings))
    settings.setExpressionContext(context)
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage()
    return Counter(image.pixelColor(x, y).name() for x in range(120) for y in range(120))


def close_project():
    project.clear()


def save_project():
    return project.write()


for line in sys.stdin:
    function, *arguments = json.loads(line)
    print(json.dumps(globals()[function](*arguments)), flush=True)
