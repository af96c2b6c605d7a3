"""The parts of a style, each of which writes itself in QGIS's XML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element, tostring

from conflictgis.db.styles.palette import MUTED, darker

# The oldest QGIS that the styles are tested in. Later ones read its format.
QGIS_VERSION = "3.22.0"
_OPTION_TYPES = {bool: "bool", int: "int", float: "double", str: "QString"}
_FAR = 1e15


def node(tag: str, *children: Element, text: object = None, **attributes: object) -> Element:
    element = Element(tag, {name.rstrip("_"): str(value) for name, value in attributes.items()})
    element.text = None if text is None else str(text)
    element.extend(children)
    return element


def _option(value: Any, **name: str) -> Element:
    if isinstance(value, Mapping):
        return node("Option", *(_option(item, name=key) for key, item in value.items()), type="Map", **name)
    text = str(value).lower() if isinstance(value, bool) else value
    return node("Option", type=_OPTION_TYPES[type(value)], value=text, **name)


def _rgba(colour: str, opacity: float = 1) -> str:
    return ",".join(map(str, (*bytes.fromhex(colour[1:]), round(255 * opacity))))


def _symbol(name: object, kind: str, class_: str, settings: Mapping[str, str], *extra: Element) -> Element:
    layer = node("layer", _option(settings), *extra, class_=class_, enabled=1)
    return node("symbol", layer, name=name, type=kind, alpha=1, clip_to_extent=1)


@dataclass(frozen=True)
class Marker:
    """Sizes are millimetres. `size_by` names a count of deaths, which the marker's area follows."""

    colour: str
    opacity: float = 0.7
    outline: str | None = None
    outline_mm: float = 0.08
    shape: str = "circle"
    size_mm: float = 2.2
    size_by: str | None = None

    def xml(self, name: object) -> Element:
        settings = {
            "name": self.shape,
            "color": _rgba(self.colour, self.opacity),
            "outline_color": _rgba(self.outline or darker(self.colour), 0.85),
            "outline_width": str(self.outline_mm),
            "size": str(self.size_mm),
        }
        sizing = [self._sizing(self.size_by)] if self.size_by else []
        return _symbol(name, "marker", "SimpleMarker", settings, *sizing)

    @staticmethod
    def _sizing(column: str) -> Element:
        scale = {"minValue": 0.0, "maxValue": 1000.0, "minSize": 0.9, "maxSize": 9.0, "nullSize": 0.9}
        by_area = {"t": 1, "d": scale | {"scaleType": 1, "exponent": 0.5}}
        size = {"active": True, "type": 2, "field": column, "transformer": by_area}
        return node("data_defined_properties", _option({"type": "collection", "properties": {"size": size}}))


@dataclass(frozen=True)
class Fill:
    colour: str
    opacity: float = 0.8
    outline: str | None = None
    outline_mm: float = 0.2
    dashes: str = "solid"
    pattern: str = "solid"

    def xml(self, name: object) -> Element:
        settings = {
            "color": _rgba(self.colour, self.opacity),
            "style": self.pattern if self.opacity else "no",
            "outline_color": _rgba(self.outline or self.colour),
            "outline_style": self.dashes if self.outline else "no",
            "outline_width": str(self.outline_mm),
            "joinstyle": "round",
        }
        return _symbol(name, "fill", "SimpleFill", settings)


@dataclass(frozen=True)
class Line:
    colour: str
    width_mm: float = 0.3

    def xml(self, name: object) -> Element:
        settings = {"line_color": _rgba(self.colour), "line_width": str(self.width_mm), "joinstyle": "round"}
        return _symbol(name, "line", "SimpleLine", settings)


Symbol = Marker | Fill | Line


def _symbols(symbols: Sequence[Symbol]) -> Element:
    return node("symbols", *(symbol.xml(number) for number, symbol in enumerate(symbols)))


@dataclass(frozen=True)
class Single:
    symbol: Symbol

    def xml(self) -> Element:
        return node("renderer-v2", _symbols([self.symbol]), type="singleSymbol")


@dataclass(frozen=True)
class Categories:
    """`classes` maps each value of the expression to its label and symbol. Other values are not drawn."""

    expression: str
    classes: Mapping[str, tuple[str, Symbol]]

    def xml(self) -> Element:
        categories = (
            node("category", value=value, label=label, symbol=number, render="true")
            for number, (value, (label, _)) in enumerate(self.classes.items())
        )
        symbols = [symbol for _, symbol in self.classes.values()]
        parts = [node("categories", *categories), _symbols(symbols)]
        if isinstance(symbols[0], Marker) and symbols[0].size_by:
            parts += self._size_legend(symbols[0])
        return node("renderer-v2", *parts, type="categorizedSymbol", attr=self.expression)

    @staticmethod
    def _size_legend(marker: Marker) -> list[Element]:
        labels = {1: "1 death", 10: "10", 100: "100", 1000: "1,000 or more"}
        classes = node("classes", *(node("class", size=size, label=label) for size, label in labels.items()))
        return [
            node("source-symbol", replace(marker, colour=MUTED).xml(0)),
            node("data-defined-size-legend", classes, type="separated", title="Deaths"),
        ]


@dataclass(frozen=True)
class Ranges:
    """Fills by a number, with one more colour than breaks. Nothing under `floor` is drawn."""

    expression: str
    breaks: Sequence[float]
    colours: Sequence[str]
    floor: float = -_FAR
    opacity: float = 0.8
    outline: str | None = None

    def xml(self) -> Element:
        labels = [
            f"{self.breaks[0]:g} or less" if self.floor == -_FAR else f"{self.floor:g} to {self.breaks[0]:g}",
            *(f"{low:g} to {high:g}" for low, high in pairwise(self.breaks)),
            f"over {self.breaks[-1]:g}",
        ]
        looks = zip(
            labels, (Fill(colour, self.opacity, self.outline, 0.1) for colour in self.colours), strict=True
        )
        return Steps(self.expression, dict(zip([*self.breaks, _FAR], looks, strict=True)), self.floor).xml()


@dataclass(frozen=True)
class Steps:
    """`classes` maps each upper limit of the expression to its label and symbol, from the lowest up."""

    expression: str
    classes: Mapping[float, tuple[str, Symbol]]
    floor: float = -_FAR

    def xml(self) -> Element:
        limits = pairwise([self.floor, *(min(limit, _FAR) for limit in self.classes)])
        ranges = (
            node("range", lower=low, upper=high, label=label, symbol=number, render="true")
            for number, ((low, high), (label, _)) in enumerate(
                zip(limits, self.classes.values(), strict=True)
            )
        )
        symbols = _symbols([symbol for _, symbol in self.classes.values()])
        return node(
            "renderer-v2", node("ranges", *ranges), symbols, type="graduatedSymbol", attr=self.expression
        )


@dataclass(frozen=True)
class Timestamps:
    """A period whose end is exclusive. Unlike Days, QGIS can pass the slider's range on to the server."""

    start: str
    end: str

    def xml(self) -> Element:
        return node("temporal", enabled=1, mode=2, limitMode=0, startField=self.start, endField=self.end)


@dataclass(frozen=True)
class Days:
    """The date columns that the time slider reads. A NULL leaves that end open."""

    start: str
    end: str
    is_end_inclusive: bool = False

    def xml(self) -> Element:
        # Given plain date fields, QGIS 3.22 compares them as text and shows each feature a day early.
        end = f"to_datetime({self.end})"
        if self.is_end_inclusive:
            end = f"make_datetime(year({self.end}), month({self.end}), day({self.end}), 23, 59, 59)"
        return node(
            "temporal",
            enabled=1,
            mode=4,
            startExpression=f"coalesce(to_datetime({self.start}), @map_start_time)",
            endExpression=f"coalesce({end}, @map_end_time)",
        )


@dataclass(frozen=True)
class Style:
    """`title` names a feature, and `largest_first` is the column that puts small features on top of large ones.

    The layer is hidden when zoomed out beyond 1:`max_scale`.
    """

    renderer: Single | Categories | Ranges | Steps
    title: str
    time: Days | Timestamps | None = None
    largest_first: str | None = None
    max_scale: int | None = None
    label: str | None = None

    def attributes(self) -> dict[str, Any]:
        return {
            "hasScaleBasedVisibilityFlag": int(bool(self.max_scale)),
            "minScale": self.max_scale or 0,
            "maxScale": 0,
            "labelsEnabled": int(bool(self.label)),
        }

    def elements(self) -> list[Element]:
        renderer = self.renderer.xml()
        if self.largest_first:
            renderer.set("enableorderby", "1")
            clause = node("orderByClause", text=self.largest_first, asc=0, nullsFirst=0)
            renderer.append(node("orderby", clause))
        elements = [renderer, node("previewExpression", text=self.title)]
        if self.time:
            elements.append(self.time.xml())
        if self.label:
            elements.append(_labelling(self.label))
        return elements

    def qml(self) -> str:
        return tostring(node("qgis", *self.elements(), version=QGIS_VERSION, **self.attributes()), "unicode")


def _labelling(expression: str) -> Element:
    halo = node("text-buffer", bufferDraw=1, bufferSize=0.7, bufferColor=_rgba("#ffffff"), bufferOpacity=0.7)
    text = node(
        "text-style",
        halo,
        fieldName=expression,
        isExpression=1,
        fontFamily="Sans Serif",
        fontSize=8,
        fontWeight=50,
        fontLetterSpacing=0.6,
        textColor=_rgba("#57534c"),
        allowHtml=0,
    )
    placement = node("placement", placement=0, centroidWhole=0, centroidInside=1)
    rendering = node("rendering", drawLabels=1, minFeatureSize=12, obstacle=0)
    return node("labeling", node("settings", text, placement, rendering), type="simple")
