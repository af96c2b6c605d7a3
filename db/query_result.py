"""Reading a table or query that a user names, with its geometry."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray

from conflictgis.db.bulk import describe, read_arrow
from conflictgis.db.connection import Connection
from conflictgis.db.query import Parameters, scalar
from conflictgis.errors import UsageError

_NAME = r'(\w+|"[^"]+")'


@dataclass(frozen=True)
class Shapes:
    """One geometry column. `crs` is None where the geometries have no SRID."""

    geometries: NDArray[np.object_]
    crs: str | None

    @classmethod
    def parse(cls, connection: Connection, name: str, hex_ewkb: pa.ChunkedArray) -> Self:
        # Panels repeat their polygons, so each is parsed once.
        coded = hex_ewkb.combine_chunks().dictionary_encode(null_encoding="encode")
        wkb = [text and bytes.fromhex(text) for text in coded.dictionary.to_pylist()]
        try:
            distinct = shapely.from_wkb(wkb or np.array([], object))
        except shapely.errors.ShapelyError, NotImplementedError:
            raise UsageError(
                f"The column {name} has curves or surfaces. Wrap it in ST_ForceSFS({name}) for lines and polygons."
            ) from None
        srids = set(shapely.get_srid(distinct).tolist()) - {-1} or {4326}
        if len(srids) > 1:
            raise UsageError(f"The column {name} mixes SRIDs. Wrap it in ST_Transform({name}, 4326).")
        crs = scalar(
            connection,
            "SELECT CASE auth_name WHEN 'EPSG' THEN 'EPSG:' || auth_srid ELSE srtext END "
            "FROM spatial_ref_sys WHERE srid = %s",
            [*srids],
        )
        return cls(distinct[coded.indices.to_numpy()], crs)

    def types(self) -> list[str]:
        """The geometry types that occur, as GeoParquet and GDAL spell them."""
        present = self.geometries[~shapely.is_missing(self.geometries)]
        kinds = shapely.get_type_id(present) * 2 + shapely.has_z(present)
        examples = present[np.unique(kinds, return_index=True)[1]]
        return [shape.geom_type + " Z" * shape.has_z for shape in examples]


@dataclass(frozen=True)
class QueryResult:
    """`rows` has every column, with geometry as hex; `shapes` has the geometry columns, parsed."""

    rows: pa.Table
    shapes: dict[str, Shapes]
    labels: dict[str, str] = field(default_factory=dict)


def as_query(connection: Connection, table_or_query: str) -> str:
    """A name is looked up on the search path and then in the schema `conflict`."""
    name = table_or_query.strip()
    if not re.fullmatch(rf"{_NAME}(\.{_NAME})?", name):
        return table_or_query
    found = scalar(
        connection,
        "SELECT coalesce(to_regclass(%s), to_regclass(%s))::text",
        [name, name if "." in name else f"conflict.{name}"],
    )
    if found is None:
        raise UsageError(
            f"There is no table or view named {name}. Give one such as event_location, or a SELECT."
        )
    return f"SELECT * FROM {found}"


def read_result(connection: Connection, query: str, parameters: Parameters = None) -> QueryResult:
    columns = describe(connection, query, parameters)
    if repeated := [name for name, count in Counter(column.name for column in columns).items() if count > 1]:
        raise UsageError(
            f"The query has two columns named {repeated[0]}. Rename one with AS, or leave it out."
        )
    spatial = scalar(
        connection, "SELECT array_agg(oid) FROM pg_type WHERE typname IN ('geometry', 'geography')"
    )
    rows = read_arrow(connection, query, parameters)
    names = [column.name for column in columns if column.type_code in spatial]
    return QueryResult(rows, {name: Shapes.parse(connection, name, rows[name]) for name in names})
