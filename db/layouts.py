"""Each publisher's columns and their types: one layout for all versions, shared by tables and readers."""


def _layout(**names_by_type: str) -> dict[str, str]:
    return {name: kind for kind, names in names_by_type.items() for name in names.split()}


# A "code" is text that mostly holds a number.
LAYOUTS = {
    "ged": _layout(
        bigint="id conflict_new_id dyad_new_id",
        float="latitude longitude",
        integer="""year type_of_violence side_a_new_id side_b_new_id number_of_sources where_prec
            priogrid_gid country_id event_clarity date_prec deaths_a deaths_b deaths_civilians
            deaths_unknown best high low""",
        date="date_start date_end",
        boolean="active_year",
        code="conflict_dset_id dyad_dset_id side_a_dset_id side_b_dset_id gwnoa gwnob",
        text="""relid code_status conflict_name dyad_name side_a side_b country region adm_1 adm_2
            where_coordinates where_description source_article source_office source_date source_headline
            source_original""",
    ),
    "scad": _layout(
        # Events that were inserted late have ids like 4370301.5.
        float="eventid id latitude longitude",
        integer="""ccode duration stday stmo styr eday emo eyr etype escalation cgovtarget rgovtarget npart
            ndeath repress sublocal locnum gislocnum issue1 issue2 issue3 female_event lgbtq_issue
            acd_questionable""",
        text="""countryname startdate enddate actor1 actor2 actor3 target1 target2 elocal ilocal issuenote
            nsource notes coder geo_comments location_precision""",
    ),
    "acled": _layout(
        bigint="data_id timestamp",
        float="latitude longitude",
        integer="year time_precision iso geo_precision fatalities",
        date="event_date",
        code="inter1 inter2 interaction",
        text="""event_id_cnty disorder_type event_type sub_event_type actor1 assoc_actor_1 actor2 assoc_actor_2
            civilian_targeting iso3 region country admin1 admin2 admin3 location source source_scale notes tags""",
    ),
    "icews": _layout(
        bigint="event_id story_id",
        float="intensity latitude longitude",
        integer="sentence_number",
        date="event_date",
        code="cameo_code",
        text="""source_name source_sectors source_country event_text target_name target_sectors target_country
            publisher city district province country""",
    ),
}
