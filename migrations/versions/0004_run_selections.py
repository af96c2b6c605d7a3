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


def upgrade() -> None:
    op.execute("ALTER TABLE conflict.run ADD selections jsonb")
    for table in ("estimate", "score"):
        op.execute(f"ALTER TABLE conflict.{table} ADD subset_values jsonb NOT NULL DEFAULT '{{}}'")
        op.execute(SUBSET_VALUES.format(table=table))
