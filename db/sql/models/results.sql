-- What all analyses write.

CALL conflict_store.describe('conflict.estimate',
    'Coefficients and other fitted quantities of every analysis. Each run adds its own: see latest_run.', $$
    estimate_id: Key of the estimate.
    model: The model within the run.
    term: The predictor or parameter.
    subset: The rows or the period that the figure is about; 'all' where the analysis has one.
    value: The estimate, on the model's own scale.
    std_error: Its standard error, or its posterior standard deviation.
    lower: Lower end of its 95% interval.
    upper: Upper end of its 95% interval.
    p_value: Two-sided p value against no effect.
    n: Number of rows behind the figure.
    subset_values: The values that make up the subset, where it has several or a number, such as km and days.
$$);

CALL conflict_store.describe('conflict.score',
    'Measures of fit and skill of every analysis. Each run adds its own: see latest_run.', $$
    score_id: Key of the score.
    model: The model within the run.
    metric: What is measured, such as auc.
    subset: The rows or the period that the figure is about; 'all' where the analysis has one.
    step: For a forecast, how many periods it looks ahead.
    value: The score.
    std_error: Its standard error.
    lower: Lower end of its 95% interval.
    upper: Upper end of its 95% interval.
    p_value: The p value, where the score is a test statistic or a difference.
    n: Number of rows behind the figure.
    subset_values: The values that make up the subset, where it has several or a number, such as km and days.
$$);

CREATE OR REPLACE FUNCTION conflict.latest_run(job text, parameters jsonb DEFAULT '{}')
RETURNS integer LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT max(r.run_id) FROM conflict.run AS r
    WHERE r.job = latest_run.job AND r.parameters @> latest_run.parameters AND r.outcome = 'succeeded'
    HAVING conflict_store.require_current(max(r.run_id))
$$;
COMMENT ON FUNCTION conflict.latest_run IS
    'The run_id of the last successful run of a job whose parameters include those given; NULL if there is none, '
    'and an error if its events have changed since.';
