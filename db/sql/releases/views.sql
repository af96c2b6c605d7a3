-- What users see of releases and jobs.

CREATE OR REPLACE VIEW conflict.coverage AS
SELECT c.release_id, coalesce(c.gw_code, state.gw_code) AS gw_code, c.valid_from, c.valid_to
FROM conflict_store.coverage AS c
LEFT JOIN (SELECT DISTINCT gw_code, first_year, last_year FROM conflict.country) AS state
  ON c.gw_code IS NULL AND int4range(state.first_year, state.last_year, '[]')
     && int4range(extract(year FROM c.valid_from)::integer, extract(year FROM c.valid_to - 1)::integer, '[]')
WHERE c.gw_code IS DISTINCT FROM 0;

CALL conflict_store.describe('conflict.release', 'One row per loaded file of events.', $$
    version: The publisher's version, where known.
    as_of: The date that ranks the release: from its version, else as given, else from the file or its loading.
    is_complete: Whether the release also retires older events that it lacks, within its coverage.
    is_active: Whether the release counts towards the current state.
    file_name: Name of the file that was loaded.
    sha256: SHA-256 of that file.
    n_events: Number of events loaded.
    n_locations: Number of event-location pairs loaded.
    n_rejected: Number of rows in rejected_row.
    loaded_at: When it was loaded.
    citation: How to cite the data.
    columns: The columns of the source's layout that the file has.
    read_options: The options that it was read with.
    revised_at: It ranks releases of one date: ACLED's largest timestamp, or when a log was loaded or an API asked.
    origins: Digests of the paths that it was loaded from, by which a new version of the file is known.
    declared: What its user has said of it: version, date, coverage and so on.
$$);

CALL conflict_store.describe('conflict.coverage', 'The countries and dates that each release reports on.', $$
    valid_from: First day covered.
    valid_to: The day after the last one covered.
$$);

CALL conflict_store.describe('conflict.rejected_row', 'Rows of loaded files that gave no event.', $$
    record_number: Position of the row in the file, from 1 after the header.
    event_id: Key of the row's event, if its id could be read. The release does not withdraw that event.
    reason: Why it was not loaded.
    row_as_read: The row's fields as text, in the columns that the load uses or keeps.
$$);

CALL conflict_store.describe('conflict.run', 'One row per job: a load, a refresh or an analysis.', $$
    run_id: The job that wrote the row; see run.
    job: What was run.
    parameters: Its settings.
    release_ids: The releases that an analysis read. For other jobs, those that were active when it began.
    selections: What an analysis read: each selection as source, with the revisions of its sources at that moment.
    product_version: The version of conflictgis that ran it.
    started_at: When it began.
    finished_at: When it ended.
    outcome: running, succeeded, failed or interrupted.
    message: Why it failed.
$$);
