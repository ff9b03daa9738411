import pytest

from tabscout.metafeatures.highlights import highlights


@pytest.mark.parametrize(("categorical_ratio", "is_said"), [(0.5, True), (1, False)])
def test_numeric_cells_are_described_only_if_there_are_any(categorical_ratio, is_said):
    said = highlights({"categorical_ratio": categorical_ratio, "zero_ratio": 0}, {}, "r2")
    assert ("No numeric cell is zero" in [each.text for each in said]) == is_said
