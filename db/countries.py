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

# Spellings of ACLED, ICEWS, UCDP and the World Bank that neither ISO 3166 nor conflict.country has.
OTHER_NAMES = {
    "bosnia herzegovina": "BIH",
    "burma": "MMR",
    "cape verde": "CPV",
    "congo brazzaville": "COG",
    "congo kinshasa": "COD",
    "democratic republic congo": "COD",
    "east timor": "TLS",
    "kingdom eswatini": "SWZ",
    "macedonia": "MKD",
    "swaziland": "SWZ",
    "zaire": "COD",
}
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


class Crosswalk:
    def __init__(self, connection: Connection) -> None:
        self._spells: defaultdict[tuple[System, str], list[Spell]] = defaultdict(list)
        for gw_code, cow_code, iso3, iso_numeric, name, start, end, first_year in connection.execute(
            """SELECT gw_code, cow_code, iso3, iso_numeric, name, valid_from, valid_to, first_year
               FROM conflict.country ORDER BY valid_to DESC"""
        ):
            spell = Spell(gw_code, start or date.min, end or date.max, first_year or 0)
            keys: list[tuple[System, object]] = [("gw", gw_code), ("cow", cow_code), ("iso", iso3)]
            for system, code in (*keys, ("iso", iso_numeric)):
                if code is not None:
                    self._spells[system, str(code)].append(spell)
            self._spells["name", _plain(name)].append(spell)

    def gw_code(self, system: System, code: object, on_date: date | None = None) -> int | None:
        """The state that bore the code on that date, or else its latest bearer. None if there is none.

        "iso" takes two or three letters, or the number.
        """
        spell = self.spell(system, code, on_date)
        return spell.gw_code if spell else None

    def find(self, text: str, on_date: date | None = None) -> int | None:
        """By a Gleditsch-Ward number, ISO letters or a name."""
        if text.strip()[:1].isdigit():
            return self.gw_code("gw", text, on_date)
        return self.gw_code("iso", text, on_date) or self.gw_code("name", text, on_date)

    def require(self, text: str) -> int:
        if code := self.find(text):
            return code
        raise UsageError(
            f'"{text}" is not a country. Give a name, ISO code or gw_code from conflict.country.'
        )

    def spell(self, system: System, code: object, on_date: date | None = None) -> Spell | None:
        text = re.sub(r"^0*(\d+)(\.0*)?$", r"\1", str(code).strip())
        if system == "name":
            text = _plain(text)
            key = ("iso", _iso3_by_name()[text]) if text in _iso3_by_name() else ("name", text)
        elif system == "iso":
            key = (system, _iso3_by_other_code().get(text.upper(), text.upper()))
        else:
            key = (system, text)
        spells = self._spells.get(key, [])  # type: ignore[arg-type]
        in_force = [spell for spell in spells if on_date and spell.valid_from <= on_date < spell.valid_to]
        spell = next(iter(in_force or spells), None)
        # Some files reuse a number for another state, like 347 for Yugoslavia before it meant Kosovo.
        is_too_early = spell and system == "cow" and on_date and on_date.year < spell.first_year - 5
        return None if is_too_early else spell


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", re.sub(r"\(.*\)", "", name)).encode("ascii", "ignore").decode()
    return " ".join(
        word for word in re.findall("[a-z]+", letters.lower()) if word not in ("and", "of", "the")
    )


@cache
def _iso3_by_name() -> dict[str, str]:
    import pycountry

    fields = ("name", "official_name", "common_name")
    names = {_plain(getattr(c, field, c.name)): c.alpha_3 for c in pycountry.countries for field in fields}
    return names | OTHER_NAMES


@cache
def _iso3_by_other_code() -> dict[str, str]:
    import pycountry

    return {country.alpha_2: country.alpha_3 for country in pycountry.countries} | OTHER_CODES
