from tides import mean_level


def test_a_calm_sea():
    assert mean_level([1.5] * 4) == 1.5
