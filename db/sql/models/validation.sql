-- Agreement between a source and a reference, and the results of `conflictgis validate`.

-- The lower end of Clopper and Pearson's exact 95% interval, by bisection on the binomial tail.
CREATE OR REPLACE FUNCTION conflict_store.exact_lower_bound(hits bigint, n bigint)
RETURNS float8 LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    log_ways float8 := (SELECT coalesce(sum(ln((n - i + 1)::float8 / i)), 0)
                        FROM generate_series(1, least(hits, n - hits)) AS i);
    low float8 := 0;
    high float8 := hits::float8 / n;
    p float8;
    term float8;
    tail float8;
BEGIN
    WHILE high - low > 1e-12 LOOP
        p := (low + high) / 2;
        term := exp(greatest(log_ways + hits * ln(p) + (n - hits) * ln(1 - p), -500));
        tail := term;
        FOR k IN hits .. n - 1 LOOP
            term := term * (n - k) / (k + 1) * p / (1 - p);
            tail := tail + term;
            EXIT WHEN term < 1e-13 * tail;
        END LOOP;
        IF tail < 0.025 THEN low := p; ELSE high := p; END IF;
    END LOOP;
    RETURN low;
END $$;

CALL conflict_store.declare_type('conflict.agreement_row', 'The result of agreement. Intervals are at 95%.', $$
    n bigint: Rows where both are known.
    true_negatives bigint: Neither has an event.
    false_positives bigint: Only the source has one.
    false_negatives bigint: Only the reference has one: the source under-reports.
    true_positives bigint: Both have one.
    accuracy float8: The share of rows where they agree.
    accuracy_lower float8: Lower end of its exact binomial interval.
    accuracy_upper float8: Upper end of that interval.
    kappa float8: Cohen's kappa. NULL where all rows are alike in both.
    kappa_lower float8: Lower end of its normal interval, at least -1.
    kappa_upper float8: Upper end of that interval, at most 1.
    miss_rate float8: The share of the reference's rows with an event that the source misses.
    miss_rate_lower float8: Lower end of its exact binomial interval.
    miss_rate_upper float8: Upper end of that interval.
$$);

CREATE OR REPLACE FUNCTION conflict_store.tally_agreement(cells bigint[], is_present boolean, is_in_reference boolean)
RETURNS bigint[] LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    cell integer := 1 + is_present::integer + 2 * is_in_reference::integer;
BEGIN
    cells[cell] := cells[cell] + 1;
    RETURN cells;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.score_agreement(cells bigint[])
RETURNS conflict.agreement_row LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT tn + fp + fn + tp, tn, fp, fn, tp, observed,
           conflict_store.exact_lower_bound(tn + tp, n), 1 - conflict_store.exact_lower_bound(fp + fn, n),
           kappa, float8larger(kappa - margin, -1), float8smaller(kappa + margin, 1), fn::float8 / positives,
           conflict_store.exact_lower_bound(fn, positives), 1 - conflict_store.exact_lower_bound(tp, positives)
    FROM (SELECT cells[1], cells[2], cells[3], cells[4]) AS cell (tn, fp, fn, tp),
    LATERAL (SELECT nullif(tn + fp + fn + tp, 0) AS n, nullif(fn + tp, 0) AS positives) AS total,
    LATERAL (SELECT (tn + tp)::float8 / n AS observed,
                    nullif(((tn + fp) * (tn + fn) + (fn + tp) * (fp + tp))::float8 / n / n, 1) AS expected) AS share,
    LATERAL (SELECT (observed - expected) / (1 - expected) AS kappa,
                    1.959963984540054 * sqrt(observed * (1 - observed) / n) / (1 - expected) AS margin) AS cohen
$$;

CREATE OR REPLACE AGGREGATE conflict.agreement(is_present boolean, is_in_reference boolean) (
    SFUNC = conflict_store.tally_agreement, STYPE = bigint[], INITCOND = '{0, 0, 0, 0}',
    FINALFUNC = conflict_store.score_agreement, PARALLEL = SAFE);
COMMENT ON AGGREGATE conflict.agreement(boolean, boolean) IS
    'An aggregate: the confusion matrix of a source against a reference, with accuracy, Cohen''s kappa and the miss '
    'rate. Rows where either is NULL are left out.';

CREATE OR REPLACE VIEW conflict.validation_area AS
WITH shown AS MATERIALIZED (
    SELECT *, conflict_store.staleness(run_id) FROM (
        SELECT run_id, source, period FROM conflict.validation_unit WHERE area_id IS NOT NULL
        ORDER BY run_id DESC, validation_unit_id LIMIT 1) AS latest
)
SELECT u.validation_unit_id, u.run_id, u.source, u.reference, u.period,
       CASE WHEN (u.run_id, u.source, u.period) = (shown.run_id, shown.source, shown.period)
            THEN shown.staleness IS NULL OR conflict_store.require_current(u.run_id) ELSE false END AS is_default,
       u.area_id, a.layer, u.code, a.name, u.distance_km, u.remoteness, u.events, u.reference_events,
       CASE WHEN u.is_under_reported THEN 'reference only' WHEN u.events = 0 THEN 'neither'
            WHEN u.reference_events = 0 THEN 'source only' ELSE 'both' END AS reported_by,
       u.is_under_reported, u.probability, u.field_mean, u.field_sd, u.under_probability, u.under_field_mean,
       u.under_field_sd, a.geom
FROM conflict.validation_unit AS u JOIN conflict.area AS a USING (area_id) CROSS JOIN shown;

DO $$
DECLARE
    columns text := $columns$
        validation_unit_id: Key of the row.
        source: The source that was validated.
        reference: The source taken as the truth.
        period: The period, as it was named.
        code: The unit's code in its layer or table.
        distance_km: Distance from the unit's centroid to the capital, if one was given.
        remoteness: remote or near, for the units in those groups.
        events: The source's events.
        reference_events: The reference's events.
        is_under_reported: Whether the reference has an event and the source none.
        probability: The geostatistical model's probability that the source has an event.
        field_mean: Posterior mean of that model's error field. Above 0: more events than the covariates predict.
        field_sd: Posterior standard deviation of that field: the median over its range and variance.
        under_probability: The geostatistical model's probability of under-reporting.
        under_field_mean: Posterior mean of that model's error field. Above 0: more under-reporting than predicted.
        under_field_sd: Posterior standard deviation of that field: the median over its range and variance.
    $columns$;
BEGIN
    CALL conflict_store.describe('conflict.validation_unit',
        'One row per validation run, source, period and unit.', columns);
    CALL conflict_store.describe('conflict.validation_area',
        'The map of validation_unit. Filter on is_default, or on run_id, source and period.', columns || $more$
        is_default: Whether the row is of the latest run's first source and first period.
        reported_by: Which has an event: both, neither, source only or reference only.
    $more$);
END $$;

CALL conflict_store.describe('conflict.validation_roc',
    'The corners of ROC curves: how well a model of a source ranks the units where the reference has events.', $$
    validation_roc_id: Key of the row.
    model: The model, named as in score.
    period: The period, as it was named.
    threshold: The probability from which a unit is predicted to have an event.
    false_positive_rate: The share of units without a reference event that reach the threshold.
    true_positive_rate: The share of units with one that do.
$$);
