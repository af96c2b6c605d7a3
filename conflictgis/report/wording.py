"""Figures as words, for the page, the workbook and the terminal."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from conflictgis.report.situation import Situation

RULE = (
    "A month is compared with the 12 before it in the same place, by its number of events; their mean is the "
    '"usual". It is worse when it is three standard deviations above that, which takes at least 3 events where '
    "there were none. It is still worse while a rise of the last three months goes on. It is better when it is "
    "below every one of those months, at most half the usual, and at least 3 below it. "
    "Provisional months are compared only with provisional ones, and at least 3 are needed."
)
TONES = {"worse": "worse", "still worse": "worse", "better": "better"}
_N_NAMED = 5


class Headline(NamedTuple):
    """`tone` is worse, better, caution or plain."""

    tone: str
    lead: str
    text: str

    def __str__(self) -> str:
        return f"{self.lead} {self.text}".strip()


def whole(value: float | None) -> str:
    if value is None:
        return "unknown"
    return "<1" if 0 < value < 0.5 else f"{int(value + 0.5):,}"


def mean(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.1f}" if 0 < value < 9.95 else whole(value)


def roughly(people: float | None) -> str:
    """Two digits, since a count of people is an estimate."""
    return whole(people and float(f"{people:.2g}"))


def counted(value: float, noun: str) -> str:
    return f"{whole(value)} {noun}{'' if whole(value) == '1' else 's'}"


def toll_noun(situation: Situation) -> str:
    return {"low": "low-estimate death", "high": "high-estimate death"}.get(
        situation.subject.toll, situation.subject.toll_noun
    )


def name_of(area: Any) -> str:
    return str(area.name or area.code)


def headlines(situation: Situation) -> list[Headline]:
    return [*_overall(situation), *_by_area(situation), *_actors(situation), *_cautions(situation)]


def _overall(situation: Situation) -> Iterator[Headline]:
    total, noun = situation.total, toll_noun(situation)
    text = counted(total.events, "event")
    if total.usual_events is not None:
        text += f" (usually {mean(total.usual_events)})"
    if total.deaths is not None and situation.has_deaths:
        text += f" and {'at least ' * total.has_unknown_deaths}{counted(total.deaths, noun)}"
        if total.usual_deaths is not None:
            text += f" (usually {mean(total.usual_deaths)})"
    if total.change in TONES:
        yield Headline(TONES[total.change], f"{total.change.capitalize()} overall:", f"{text}.")
    else:
        yield Headline(
            "plain", "No clear change in events overall:" if total.change else "In all:", f"{text}."
        )
    if total.is_deaths_peak:
        yield Headline(
            "worse", "Deaths peaked:", f"more than in any of the {total.baseline_months} months before."
        )
    if total.change is None:
        yield Headline("caution", "Not compared with earlier months:", _why_not_compared(situation))


def _why_not_compared(situation: Situation) -> str:
    total, earlier = situation.total, situation.rows("Months")[-13:-1]
    if any(month.is_covered and month.is_provisional != total.is_provisional for month in earlier):
        return "the data switches between final and provisional, so a difference need not be a trend."
    return "the data covers fewer than 3 of the 12 before this one."


def _by_area(situation: Situation) -> Iterator[Headline]:
    for change, tone in TONES.items():
        if areas := situation.areas(change=change):
            named = [
                f"{name_of(a)} ({counted(a.events, 'event')}, usually {mean(a.usual_events)})" for a in areas
            ]
            yield Headline(tone, f"{change.capitalize()} in {counted(len(areas), 'area')}:", _listed(named))
        elif change == "worse" and any(area.change for area in situation.rows("Areas")):
            yield Headline("plain", "No area became clearly worse", "this month, by its number of events.")
    if peaks := situation.areas(is_deaths_peak=True):
        named = [f"{name_of(a)} ({whole(a.deaths)}, usually {mean(a.usual_deaths)})" for a in peaks]
        yield Headline("worse", f"Deaths peaked in {counted(len(peaks), 'area')}:", _listed(named))
    if new := situation.areas(is_newly_affected=True):
        yield Headline("plain", "Newly affected, after a year or more:", _listed([name_of(a) for a in new]))


def _actors(situation: Situation) -> Iterator[Headline]:
    if new := [actor.name for actor in situation.rows("Actors") if actor.is_new]:
        yield Headline("plain", "New actors, or back after a year or more:", _listed(new, "; "))


def _cautions(situation: Situation) -> Iterator[Headline]:
    total = situation.total
    if total.is_provisional:
        yield Headline(
            "caution", "Provisional:", "this month is from candidate data, which its publisher will revise."
        )
    events, deaths = left_out(situation)
    if events > 0.1 * total.events or deaths > 0.1 * (total.deaths or 0):
        yield Headline("caution", "Not in any area:", f"{left_out_text(situation)}. The totals include them.")
    if sum(event.deaths or 0 for event in situation.spanning_events) > 0.1 * (total.deaths or 0):
        yield Headline("caution", "Roughly dated:", f"{spanning_text(situation)}.")


def spanning_text(situation: Situation) -> str:
    """Empty unless some of the month's deaths are a share of a longer event's."""
    if not (events := [event for event in situation.spanning_events if event.deaths]):
        return ""
    part = _part_of_toll(situation, sum(event.deaths for event in events))
    return f"{part} are this month's share of {counted(len(events), 'event')} whose dates span months"


def left_out(situation: Situation) -> tuple[float, float]:
    rows = situation.rows("Left out")
    return sum(row.events_share for row in rows), sum(row.deaths or 0 for row in rows)


def left_out_text(situation: Situation) -> str:
    total, (events, deaths) = situation.total, left_out(situation)
    text = f"{whole(events)} of {counted(total.events, 'event')}"
    if total.deaths:
        text += f" and {_part_of_toll(situation, deaths)}"
    return text


def _part_of_toll(situation: Situation, deaths: float) -> str:
    toll = situation.total.deaths
    return f"{whole(deaths)} of {counted(toll, toll_noun(situation))} ({whole(100 * deaths / toll)}%)"


def _listed(names: Sequence[str], separator: str = ", ") -> str:
    more = f" and {len(names) - _N_NAMED} more" if len(names) > _N_NAMED else ""
    return f"{separator.join(names[:_N_NAMED])}{more}."


def limits(situation: Situation) -> str:
    """The selection in a line, since a title names only some of its keys."""
    source = situation.subject.source
    return _described(json.loads(source) if source.lstrip()[0] in "{[" else source)


def _described(part: Any) -> str:
    if isinstance(part, dict):
        return "; ".join(
            _described(value) if key == "source" else f"{key.replace('_', ' ')}: {_described(value)}"
            for key, value in part.items()
        )
    if isinstance(part, list):
        return ", ".join(map(_described, part[:10])) + f" and {len(part) - 10:,} more" * (len(part) > 10)
    return str(part)
