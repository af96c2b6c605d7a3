-- The current rows in their publishers' own columns.

CALL conflict_store.publish('ged', $$
SELECT l.location_id, l.release_id, r.id, r.relid, r.year, r.active_year, r.code_status, r.type_of_violence,
       r.conflict_dset_id, r.conflict_new_id, r.conflict_name, r.dyad_dset_id, r.dyad_new_id, r.dyad_name,
       r.side_a_dset_id, r.side_a_new_id, r.side_a, r.side_b_dset_id, r.side_b_new_id, r.side_b,
       nullif(r.number_of_sources, -1) AS number_of_sources, r.source_article, r.source_office, r.source_date,
       r.source_headline, r.source_original, r.where_prec, r.where_coordinates, r.where_description, r.adm_1,
       r.adm_2, r.latitude, r.longitude, ST_AsText(l.geom) AS geom_wkt,
       coalesce(r.priogrid_gid, l.priogrid_gid) AS priogrid_gid, r.country, r.country_id, r.region,
       r.event_clarity, r.date_prec, l.date_start, l.date_end, r.deaths_a, r.deaths_b, r.deaths_civilians,
       r.deaths_unknown, r.best, r.high, r.low, r.gwnoa, r.gwnob,
       NOT (r.low <= r.best AND r.best <= r.high) AS is_bounds_disordered, l.geom
FROM conflict_store.location AS l JOIN conflict_store.ged_record AS r USING (release_id, record_number)
WHERE l.source = 'ged'
$$);

CALL conflict_store.describe('conflict.ged',
    'Current GED events in UCDP''s columns, for every version. Columns that a file lacked are NULL.', $$
    id: UCDP's id of the event, which persists across versions.
    relid: UCDP's legacy id, which does not persist.
    year: Year of the event.
    active_year: Whether the dyad or actor reached 25 deaths in that year.
    code_status: Clear, or what is still to be checked in a candidate event.
    conflict_dset_id: The conflict's id in its UCDP data set.
    conflict_new_id: UCDP's id of the conflict.
    conflict_name: Name of the conflict.
    dyad_dset_id: The dyad's id in its UCDP data set.
    dyad_new_id: UCDP's id of the dyad.
    dyad_name: Name of the dyad.
    side_a_dset_id: Side A's id in its UCDP data set.
    side_a_new_id: UCDP's id of side A.
    side_a: Name of side A.
    side_b_dset_id: Side B's id in its UCDP data set.
    side_b_new_id: UCDP's id of side B.
    side_b: Name of side B.
    number_of_sources: Number of reports used. NULL where UCDP has -1, not recorded.
    source_article: The reports used.
    source_office: Their publishers.
    source_date: Their dates.
    source_headline: Their headlines.
    source_original: Who the reports cite.
    where_prec: Precision of the place; the same as geo_precision.
    where_coordinates: Name of the place that the point stands for.
    where_description: The place as reported.
    adm_1: First-level administrative unit.
    adm_2: Second-level administrative unit.
    geom_wkt: The point as text.
    country_id: Gleditsch-Ward code of the country.
    event_clarity: 1 a single incident, 2 an aggregate report.
    date_prec: Precision of the date; the same as date_precision.
    deaths_a: Deaths on side A.
    deaths_b: Deaths on side B.
    deaths_civilians: Civilian deaths.
    deaths_unknown: Deaths of unknown status.
    best: Best estimate of deaths.
    high: High estimate of deaths.
    low: Low estimate of deaths.
    gwnoa: Gleditsch-Ward codes of side A, if it is a state; several are joined by semicolons.
    gwnob: The same for side B.
    is_bounds_disordered: Whether low <= best <= high fails, as it does in about 1% of GED.
$$);

CALL conflict_store.publish('scad', $$
SELECT l.location_id, l.event_id, l.release_id, r.eventid, r.id, r.ccode, r.countryname, l.region,
       l.date_start AS startdate, l.date_end AS enddate, r.duration, r.stday, r.stmo, r.styr, r.eday, r.emo,
       r.eyr, r.etype, r.escalation, r.actor1, r.actor2, r.actor3, r.target1, r.target2, r.cgovtarget,
       r.rgovtarget, CASE WHEN r.npart >= 0 THEN r.npart END AS npart,
       CASE WHEN r.npart < 0 THEN r.npart END AS npart_code, l.deaths_share, l.event_deaths,
       CASE WHEN r.ndeath < 0 THEN r.ndeath END AS ndeath_code,
       CASE WHEN r.ndeath >= 0 THEN r.ndeath END IS DISTINCT FROM l.event_deaths AS is_deaths_disputed,
       r.repress, r.elocal, r.ilocal, r.sublocal, r.locnum, r.gislocnum, r.issue1, r.issue2, r.issue3,
       r.issuenote, r.nsource, r.notes, r.female_event, r.lgbtq_issue, r.coder, r.acd_questionable, r.latitude,
       r.longitude, r.geo_comments, r.location_precision, l.is_centroid, l.geom
FROM conflict_store.location AS l JOIN conflict_store.scad_record AS r USING (release_id, record_number)
WHERE l.source = 'scad'
$$);

CALL conflict_store.describe('conflict.scad',
    'Current SCAD event-location pairs in the publisher''s columns. ndeath is left out, because it repeats on
     each location of an event: sum deaths_share instead.', $$
    eventid: SCAD's id of the event.
    id: The event's number within its country.
    ccode: Correlates of War code of the country.
    countryname: Name of the country.
    startdate: First day, from stday, stmo and styr.
    enddate: Last day, from eday, emo and eyr; from duration where those fall before the start.
    duration: Length of the event in days.
    stday: Day of the start.
    stmo: Month of the start.
    styr: Year of the start.
    eday: Day of the end.
    emo: Month of the end.
    eyr: Year of the end.
    etype: 1-2 demonstrations, 3-4 riots, 5-6 strikes, 7-10 violence; see event_type.
    escalation: The type that the event turned into, or 0.
    actor1: First actor.
    actor2: Second actor.
    actor3: Third actor.
    target1: First target.
    target2: Second target.
    cgovtarget: 1 if the central government was the target.
    rgovtarget: 1 if a regional or local government was the target.
    npart: Class of participants, from 1 (under 10) to 7 (over a million). Not a count.
    npart_code: SCAD's negative code where npart is NULL.
    event_deaths: The whole event's deaths, on each of its rows. Do not sum it.
    ndeath_code: -99 unknown, -88 probably under 10, -77 probably 10 or more; NULL where the row has a count.
    is_deaths_disputed: Whether this row's deaths differ from the event's, which is the largest of its rows.
    repress: 0 none, 1 non-lethal, 2 lethal repression.
    elocal: All places of the event.
    ilocal: The place of this row.
    sublocal: Number of this place within the event. Not unique.
    locnum: 1 capital, 2 city, 3 rural, 4 several cities, 5 several rural places, 6 province, 7 nationwide, -99 unknown.
    gislocnum: locnum for this row's place. Africa and Latin America use 7 and 8 in opposite senses.
    issue1: First issue, as a code.
    issue2: Second issue.
    issue3: Third issue.
    issuenote: The event in a sentence.
    nsource: The news source.
    notes: The coder's notes.
    female_event: 1 if women or women's issues were central.
    lgbtq_issue: 1 if LGBTQ issues were central.
    coder: The coder's initials.
    acd_questionable: 1 if the event may belong to an armed conflict.
    geo_comments: Notes on the place.
    location_precision: "no" where the point is estimated.
$$);

CALL conflict_store.publish('acled', $$
SELECT l.location_id, l.release_id, r.event_id_cnty, r.event_date, r.year, r.time_precision, r.disorder_type,
       r.event_type, r.sub_event_type, r.actor1, r.assoc_actor_1, r.inter1, r.actor2, r.assoc_actor_2, r.inter2,
       r.interaction, r.civilian_targeting, r.iso, r.iso3, r.region, r.country, r.admin1, r.admin2, r.admin3,
       r.location, r.latitude, r.longitude, r.geo_precision, r.source, r.source_scale, r.notes, r.fatalities,
       r.tags, r.timestamp, r.data_id, l.geom
FROM conflict_store.location AS l JOIN conflict_store.acled_record AS r USING (release_id, record_number)
WHERE l.source = 'acled'
$$);

CALL conflict_store.describe('conflict.acled',
    'Current ACLED events in the publisher''s columns, for both layouts. Columns that a file lacked are NULL.', $$
    event_id_cnty: ACLED's id of the event.
    event_date: The day.
    year: Year of the event.
    time_precision: 1 the day, 2 the week, 3 the month.
    disorder_type: Political violence, demonstrations or strategic developments.
    sub_event_type: The finer kind of event.
    actor1: First actor.
    assoc_actor_1: Those with the first actor.
    inter1: Type of the first actor, as a number or in words.
    actor2: Second actor.
    assoc_actor_2: Those with the second actor.
    inter2: Type of the second actor.
    interaction: The two types together.
    civilian_targeting: Filled where civilians were the target.
    iso: ISO 3166 number of the country.
    iso3: Its ISO 3166 letters.
    admin1: First-level administrative unit.
    admin2: Second-level administrative unit.
    admin3: Third-level administrative unit.
    location: Name of the place.
    geo_precision: ACLED's own scale of 1 to 3, which event_location has as 1, 3 and 4.
    source: The reports used.
    source_scale: Whether they are local, national or international.
    notes: The event in a few sentences.
    fatalities: Reported deaths. ACLED has 0 where none are reported.
    tags: Further attributes.
    timestamp: When ACLED last changed the row, in seconds since 1970.
    data_id: A row number of the older layout, which does not persist.
$$);

CALL conflict_store.publish('icews', $$
SELECT l.location_id, l.release_id, l.event_id, r.event_id AS icews_event_id, r.event_date, r.source_name,
       r.source_sectors, r.source_country, r.event_text, r.cameo_code, r.intensity, r.target_name,
       r.target_sectors, r.target_country, r.story_id, r.sentence_number, r.publisher, r.city, r.district,
       r.province, r.country, r.latitude, r.longitude, l.geom
FROM conflict_store.location AS l JOIN conflict_store.icews_record AS r USING (release_id, record_number)
WHERE l.source = 'icews'
$$);

CALL conflict_store.describe('conflict.icews', 'Current ICEWS events in the publisher''s columns.', $$
    icews_event_id: The publisher's Event ID.
    event_date: The day.
    source_name: Who acted.
    source_sectors: The actor's sectors, joined by commas.
    source_country: The actor's country.
    event_text: The CAMEO code in words.
    cameo_code: The kind of event, with its leading zero. The first two digits are the root.
    intensity: From -10, most hostile, to 10, most cooperative.
    target_name: Who was acted on.
    target_sectors: The target's sectors.
    target_country: The target's country.
    story_id: The news story.
    sentence_number: The sentence that the event was coded from.
    publisher: The story's publisher.
    city: The city, where known.
    district: The district, where known.
    province: The province, where known.
$$);
