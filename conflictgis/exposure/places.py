"""Each row's place and date, from the columns that hold them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.errors import UsageError
from conflictgis.exposure.options import ExposureOptions
from conflictgis.reading.batch import as_array, name_key
from conflictgis.reading.values import Spelling

# With the names in DHS's files.
LONGITUDES = ("longitude", "lon", "long", "lng", "longnum", "x")
LATITUDES = ("latitude", "lat", "latnum", "y")
_CMC_OF_1970 = 841
_LONGEST_EDGE_METRES = 10_000


@dataclass(frozen=True)
class Places:
    """Each row's date, and the position of its place among the distinct ones. What is lacking is NULL.

    `shapes` is hex WKB in degrees, in place of the coordinates.
    """

    dates: pa.Array
    positions: pa.Array
    longitudes: pa.Array | None = None
    latitudes: pa.Array | None = None
    shapes: pa.Array | None = None


def find_column(names: list[str], wanted: tuple[str, ...], option: str, owner: str) -> str:
    for candidate in wanted:
        matches = [name for name in names if name == candidate] or [
            name for name in names if name_key(name) == name_key(candidate)
        ]
        if len(matches) == 1:
            return matches[0]
    raise UsageError(
        f"{owner} needs one column named {wanted[0]}. Name it with --{option}. It has: {', '.join(names[:60])}"
    )


def coordinate_columns(names: list[str], options: ExposureOptions, owner: str) -> list[str]:
    return [
        find_column(names, (given,) if given else usual, option, owner)
        for given, usual, option in (
            (options.longitude, LONGITUDES, "longitude"),
            (options.latitude, LATITUDES, "latitude"),
        )
    ]


def at_coordinates(dates: pa.Array, coordinates: list[pa.Array], owner: str) -> Places:
    spelling = Spelling(owner)
    spelling.learn_decimal_mark(column for column in coordinates if pa.types.is_string(column.type))
    east, north = (_numbers(column, spelling).to_numpy(zero_copy_only=False) for column in coordinates)
    points, positions = np.unique(east + 1j * north, return_inverse=True)
    return Places(
        dates, *(pa.array(values, from_pandas=True) for values in (positions, points.real, points.imag))
    )


def at_shapes(dates: pa.Array, shapes: Any, crs: Any) -> Places:
    """Shapes without a coordinate system are taken for degrees."""
    import pyproj
    import shapely

    # A panel repeats its polygons, so each is transformed and sent once.
    coded = pa.array(shapely.to_wkb(shapes), pa.large_binary()).dictionary_encode(null_encoding="encode")
    shapes = shapely.from_wkb(coded.dictionary.to_numpy(zero_copy_only=False))
    if crs and not (system := pyproj.CRS(crs)).equals(4326, ignore_axis_order=True):
        if system.is_projected:
            shapes = shapely.segmentize(
                shapes, _LONGEST_EDGE_METRES / system.axis_info[0].unit_conversion_factor
            )
        to_degrees = pyproj.Transformer.from_crs(system, 4326, always_xy=True)
        shapes = shapely.transform(shapes, to_degrees.transform, interleaved=False)
    shapes = np.where(np.isfinite(shapely.bounds(shapes)).all(axis=1), shapes, None)
    return Places(
        dates,
        coded.indices,
        shapes=pa.array(shapely.to_wkb(shapes, hex=True, output_dimension=2), pa.string()),
    )


def read_dates(column: pa.Array, options: ExposureOptions, owner: str) -> pa.Array:
    if options.cmc:
        return months_as_dates(pc.subtract(_numbers(column, Spelling(owner)), _CMC_OF_1970), options)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return column.cast(pa.date32())
    text, spelling = column.cast(pa.string()), Spelling(owner, options.date_order)
    spelling.dates.learn(pc.ascii_trim_whitespace(text.unique()).drop_null().to_pylist())
    return spelling.parse(text, "date")[0]


def months_as_dates(months_since_1970: pa.Array, options: ExposureOptions) -> pa.Array:
    if not all(window.in_months for window in options.windows):
        raise UsageError(
            f"{options.date} holds months, so give the windows in months, like --window=-9m:-1m."
        )
    months = months_since_1970.to_numpy(zero_copy_only=False)
    is_month = (np.abs(months) < 12_000) & (months == np.floor(months))
    firsts = np.where(is_month, months, 0).astype("int64").astype("datetime64[M]").astype("datetime64[D]")
    return pa.array(firsts + np.timedelta64(14, "D"), mask=~is_month)


def plain_array(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    array = as_array(column) if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    return array.cast(pa.string()) if pa.types.is_large_string(array.type) else array


def _numbers(column: pa.Array, spelling: Spelling) -> pa.Array:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return column.cast(pa.float64(), safe=False)
    return spelling.parse(column.cast(pa.string()), "float")[0]
