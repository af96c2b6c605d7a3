from datetime import date, timedelta

import numpy as np
import pytest

from tests.samples import ged_row


@pytest.fixture(scope="session")
def war():
    """GED rows of a dyad, scattered around a place that moves east by `drift` degrees over its days."""

    def rows(dyad, count=60, longitude=45, latitude=5, start="2018-03-01", days=900, drift=0, **changes):
        generator = np.random.default_rng(dyad)
        return [
            ged_row(
                dyad * 10_000 + number,
                dyad_new_id=dyad,
                longitude=round(longitude + drift * share + generator.normal(0, 0.5), 4),
                latitude=round(latitude + generator.normal(0, 0.5), 4),
                date_start=str(date.fromisoformat(start) + timedelta(int(share * days))),
                best=int(generator.integers(0, 20)),
                **changes,
            )
            for number, share in enumerate(np.linspace(0, 1, count))
        ]

    return rows
