-- Variables of countries, grid cells and areas.

CALL conflict_store.describe('conflict.indicator', 'One value of a variable for a country, cell or area.', $$
    layer: country, priogrid, or the name of a polygon layer.
    code: The unit as text: a Gleditsch-Ward code, a gid or an area's code. An unmatched country keeps the file's code after its system, as in iso:WLD.
    year: The year. NULL for a static variable.
    variable: Name of the variable, in lower case.
    value: The value of a numeric variable.
    label: The value of a text variable.
    gw_code: Gleditsch-Ward code, in the country layer. NULL where unmatched.
$$);

CALL conflict_store.describe('conflict.indicator_variable', 'The variables in indicator, and where each came from.', $$
    layer: country, priogrid, or the name of a polygon layer.
    variable: Name of the variable.
    file_name: The file that it was last loaded from.
    loaded_at: When that was.
    stat: For a variable from a raster: sum, mean or max. NULL for one from a table.
$$);
