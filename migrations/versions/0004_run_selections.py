"""Record what each run read, and give the subsets of scores and estimates values to filter on."""

from alembic import op

revision = "0004"
down_revision = "0003"

# The labels that were written so far, taken apart.
SUBSET_VALUES = r"""
    UPDATE conflict.{table} SET subset_values = coalesce(
        (SELECT jsonb_build_object('km', part[1]::float8, 'days', part[2]::integer)
         FROM regexp_match(subset, '^([\d.e+-]+) km, (\d+) days$') AS part WHERE part IS NOT NULL),
        (SELECT jsonb_build_object('threshold', part[1]::float8)
         FROM regexp_match(subset, '^threshold (\d[\d.e+-]*)$') AS part WHERE part IS NOT NULL),
        (SELECT jsonb_build_object('territory', part[1], 'noise', part[2]::float8)
         FROM regexp_match(subset, '^simulation. (.*), noise ([\d.]+)$') AS part WHERE part IS NOT NULL),
        (SELECT jsonb_build_object('period', part[1], 'remoteness', part[2], 'by_year', part[3] IS NOT NULL)
         FROM regexp_match(subset, '^(.*) (near|remote)( by year)?$') AS part WHERE part IS NOT NULL),
        subset_values)
    WHERE subset LIKE '% %'
"""

# An earlier run read the sources that its settings name. It is stale if their releases have changed since.
SELECTIONS = """
    UPDATE conflict.run SET selections = (
        SELECT coalesce(jsonb_agg(jsonb_build_object('source', s.source, 'revisions', jsonb_build_object(
            s.source, CASE WHEN EXISTS (
                SELECT FROM conflict.release AS r WHERE r.source = s.source AND (
                    r.is_active <> (r.release_id = ANY (run.release_ids)) OR EXISTS (
                        SELECT FROM conflict.run AS later
                        WHERE later.run_id > run.run_id AND later.job = 'release amend' AND later.outcome = 'succeeded'
                          AND later.parameters -> 'release_id' = to_jsonb(r.release_id)))
            ) THEN 0 ELSE s.revision END))), '[]')
        FROM conflict_store.source AS s
        WHERE run.job = 'refresh' OR (run.job, s.source) IN (('severity', 'scad'), ('spillover report', 'scad'))
           OR strpos(run.parameters::text, '"' || s.source || '"') > 0)
    WHERE job IN ('refresh', 'zones fit', 'zones compare', 'forecast', 'onset', 'severity',
                  'spillover report', 'validate')
"""


def upgrade() -> None:
    op.execute("ALTER TABLE conflict.run ADD selections jsonb")
    op.execute(SELECTIONS)
    for table in ("estimate", "score"):
        op.execute(f"ALTER TABLE conflict.{table} ADD subset_values jsonb NOT NULL DEFAULT '{{}}'")
        op.execute(SUBSET_VALUES.format(table=table))
