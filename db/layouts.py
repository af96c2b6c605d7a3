"""Each publisher's columns and their types: one layout for all versions, shared by tables and readers."""


def _layout(**names_by_type: str) -> dict[str, str]:
    return {name: kind for kind, names in names_by_type.items() for name in names.split()}


LAYOUTS = {
    "ged": _layout(
        bigint="id conflict_new_id dyad_new_id",
        float="latitude longitude",
        integer="""year type_of_violence side_a_new_id side_b_new_id number_of_sources where_prec
            priogrid_gid country_id event_clarity date_prec deaths_a deaths_b deaths_civilians
            deaths_unknown best high low""",
        date="date_start date_end",
        boolean="active_year",
        text="""relid code_status conflict_dset_id conflict_name dyad_dset_id dyad_name side_a_dset_id side_a
            side_b_dset_id side_b country region adm_1 adm_2 where_coordinates where_description gwnoa gwnob
            source_article source_office source_date source_headline source_original""",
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
}
