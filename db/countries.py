"""From other country codes and names to Gleditsch-Ward, through conflict.country."""

import re
import unicodedata
from collections import defaultdict
from datetime import date
from functools import cache
from typing import Literal, NamedTuple

from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError

System = Literal["gw", "cow", "iso", "name"]

# The usual names of columns of codes, without their punctuation.
SYSTEM_OF_COLUMN: dict[str, System] = {
    **dict.fromkeys(("gwcode", "gwno", "gwn", "gwnoa"), "gw"),
    **dict.fromkeys(("cowcode", "ccode", "cown"), "cow"),
    **dict.fromkeys(("iso3", "iso3c", "isocode", "iso2", "iso2c", "iso", "iso3n", "countryiso"), "iso"),
}
ISRAEL = 666
PALESTINE = re.compile(r"(?i)^\s*(0*275(\.0*)?|ps|ps[ex])\s*$|palestin|\bgaza\b|west bank")

# Spellings of ACLED, ICEWS, UCDP, V-Dem, the World Bank and others, by the name in conflict.country.
OTHER_NAMES = {
    "Brunei": "Brunei Darussalam",
    "Cabo Verde": "Cape Verde",
    "Cambodia": "Kampuchea",
    "Central African Republic": "CAR",
    "Congo": "Congo Brazzaville; Republic of Congo",
    "DR Congo": "Congo Kinshasa; Democratic Republic of Congo; DRC; Congo DRC; Zaire; Congo Zaire",
    "East Germany": "German Democratic Republic",
    "Egypt": "Egypt, Arab Republic",
    "Eswatini": "Kingdom of Eswatini; Swaziland",
    "Kyrgyzstan": "Kyrgyz Republic",
    "Laos": "Lao PDR",
    "Micronesia": "Micronesia, Fed. Sts.",
    "Myanmar": "Burma",
    "North Korea": "Korea, People's Republic of",
    "North Macedonia": "Macedonia; Macedonia, FYR; Former Yugoslav Republic of Macedonia",
    "North Yemen": "Yemen Arab Republic",
    "Romania": "Rumania",
    "Russia": "Soviet Union; USSR",
    "Serbia": "Serbia (Yugoslavia)",
    "South Vietnam": "Republic of Vietnam",
    "South Yemen": "Yemen (South Yemen); Yemen, People's Republic of; People's Democratic Republic of Yemen",
    "Suriname": "Surinam",
    "Taiwan": "China (Taiwan)",
    "Timor-Leste": "East Timor",
    "United Arab Emirates": "UAE",
    "United Kingdom": "UK; Great Britain",
    "Venezuela": "Venezuela, RB",
    "Vietnam": "Democratic Republic of Vietnam; North Vietnam",
    "West Germany": "German Federal Republic",
    "Yugoslavia": "Serbia and Montenegro; Serbia (Yugoslavia)",
}
ABBREVIATIONS = {"dem": "democratic", "fed": "federal", "rep": "republic", "st": "saint"}
# Codes of Natural Earth, GADM and older World Bank files. Gleditsch-Ward has Somaliland and Northern Cyprus
# within Somalia and Cyprus.
OTHER_CODES = {
    "CYN": "CYP",
    "KOS": "XKX",
    "KSV": "XKX",
    "ROM": "ROU",
    "SDS": "SSD",
    "SOL": "SOM",
    "TMP": "TLS",
}
OTHER_CODES |= {"XK": "XKX", "XKO": "XKX", "ZAR": "COD", "SCG": "YUG"}


class Spell(NamedTuple):
    gw_code: int
    valid_from: date
    valid_to: date
    first_year: int
    last_year: int


class Crosswalk:
    def __init__(self, connection: Connection) -> None:
        self._spells: defaultdict[tuple[System, str], list[Spell]] = defaultdict(list)
        for (
            gw_code,
            cow_code,
            iso3,
            iso_numeric,
            name,
            start,
            end,
            first_year,
            last_year,
        ) in connection.execute(
            """SELECT gw_code, cow_code, iso3, iso_numeric, name, valid_from, valid_to, first_year, last_year
               FROM conflict.country ORDER BY valid_to DESC"""
        ):
            spell = Spell(gw_code, start or date.min, end or date.max, first_year or 0, last_year or 9999)
            keys: list[tuple[System, object]] = [("gw", gw_code), ("cow", cow_code), ("iso", iso3)]
            for system, code in (*keys, ("iso", iso_numeric)):
                if code is not None:
                    self._spells[system, str(code)].append(spell)
            for spelling in filter(None, [name, *OTHER_NAMES.get(name, "").split("; ")]):
                self._spells["name", _plain(spelling)].append(spell)

    def states(self, first_year: int, last_year: int) -> set[int]:
        spells = (spell for (system, _), spells in self._spells.items() if system == "gw" for spell in spells)
        return {s.gw_code for s in spells if s.first_year <= last_year and s.last_year >= first_year}

    def gw_code(self, system: System, code: object, on_date: date | None = None) -> int | None:
        """The state that bore the code on that date, or else its latest bearer. None if there is none.

        "iso" takes two or three letters, or the number.
        """
        spell = self.spell(system, code, on_date)
        return spell.gw_code if spell else None

    def gw_code_of_place(self, system: System, code: object, on_date: date | None = None) -> int | None:
        """For events and polygons. GED has Gaza and the West Bank under Israel, and totals must be comparable."""
        if system in ("iso", "name") and is_palestine(str(code)):
            return ISRAEL
        return self.gw_code(system, code, on_date)

    def find(self, text: str, on_date: date | None = None) -> int | None:
        """By a Gleditsch-Ward number, ISO letters or a name."""
        if text.strip()[:1].isdigit():
            return self.gw_code("gw", text, on_date)
        return self.gw_code_of_place("iso", text, on_date) or self.gw_code("name", text, on_date)

    def require(self, text: str) -> int:
        if code := self.find(text):
            return code
        raise UsageError(
            f'"{text}" is not a country. Give a name, ISO code or gw_code from conflict.country.'
        )

    def spell(self, system: System, code: object, on_date: date | None = None) -> Spell | None:
        text = re.sub(r"^0*(\d+)(\.0*)?$", r"\1", str(code).strip())
        if system == "name":
            key = self._key_of_name(text)
        elif system == "iso":
            key = (system, _iso3_by_other_code().get(text.upper(), text.upper()))
        else:
            key = (system, text)
        spells = self._spells.get(key, [])
        in_force = [spell for spell in spells if on_date and spell.valid_from <= on_date < spell.valid_to]
        spell = next(iter(in_force or spells), None)
        # Some files reuse a number for another state, like 347 for Yugoslavia before it meant Kosovo.
        is_too_early = spell and system == "cow" and on_date and on_date.year < spell.first_year - 5
        return None if is_too_early else spell

    def _key_of_name(self, name: str) -> tuple[System, str]:
        """Brackets may tell two states apart, as in "Congo (Kinshasa)", or only add an older name."""
        for spelling in map(_plain, (name, re.sub(r"\(.*\)", "", name), *name.split("/")[:1])):
            if spelling in _iso3_by_name():
                return "iso", _iso3_by_name()[spelling]
            if ("name", spelling) in self._spells:
                return "name", spelling
        return "name", ""


def is_palestine(text: str) -> bool:
    return bool(PALESTINE.search(text))


@cache
def _plain(name: str) -> str:
    """The words in any order, as in "Korea, South"."""
    letters = unicodedata.normalize("NFKD", re.sub("['\u2019]", "", name)).encode("ascii", "ignore").decode()
    words = (ABBREVIATIONS.get(word, word) for word in re.findall("[a-z]+", letters.lower()))
    return " ".join(sorted(word for word in words if word not in ("and", "of", "the")))


@cache
def _iso3_by_name() -> dict[str, str]:
    import pycountry

    fields = ("name", "official_name", "common_name")
    return {_plain(getattr(c, field, c.name)): c.alpha_3 for c in pycountry.countries for field in fields}


@cache
def _iso3_by_other_code() -> dict[str, str]:
    import pycountry

    return {country.alpha_2: country.alpha_3 for country in pycountry.countries} | OTHER_CODES
