import pytest

from faulty_tables import counter, loans, relabelled, written


@pytest.fixture
def leaky(tmp_path):
    pressure = lambda f, r: [-999.0] * 12 + list(r.normal(80, 9, len(f) - 12).round(1))  # noqa: E731
    return written(loans(ticket=counter, status=relabelled, pressure=pressure), tmp_path)
