from math import nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from safegap.engine.windows import Window

values = st.one_of(st.floats(-400, 400), st.just(nan), st.sampled_from([0.0, 27.1]))


def assert_like_numpy(window, recent):
    known = np.array(recent)[~np.isnan(recent)]
    assert window.count == known.size
    if not known.size:
        assert np.isnan(window.summaries).all()
        return
    mean, std, *order, _ = window.summaries
    assert mean == pytest.approx(known.mean(), abs=1e-9)
    assert std**2 == pytest.approx(known.var(), abs=1e-8)
    assert order == [known.min(), known.max(), np.median(known)]


@given(st.integers(1, 40), st.lists(values, max_size=200))
def test_every_push_agrees_with_numpy(length, stream):
    window = Window(length)
    for index, value in enumerate(stream):
        window.extend([value])
        assert_like_numpy(window, stream[max(0, index + 1 - length) : index + 1])


def test_a_day_with_gaps_leaves_no_drift():
    random = np.random.default_rng(0)
    stream = 30 + np.cumsum(random.normal(0, 0.3, 864_000))
    for start in random.integers(0, stream.size, 300):
        stream[start : start + random.integers(1, 900)] = nan
    stream[-450:] = 27.1 + random.normal(0, 1e-4, 450)  # drift would drown so small a deviation
    window = Window(300)
    for index, value in enumerate(stream.tolist()):
        window.extend([value])
        if index % 9973 == 9972:
            assert_like_numpy(window, stream[index - 299 : index + 1])
    assert window.summaries[1] == pytest.approx(stream[-300:].std(), rel=1e-6)


@given(st.integers(1, 12), st.lists(st.lists(values, max_size=20), max_size=10))
def test_several_values_at_once_are_like_one_at_a_time(length, batches):
    batched, single, stream = Window(length), Window(length), [nan] * length
    for batch in batches:
        batched.extend(batch)
        for value in batch:
            single.extend([value])
        stream += batch
        np.testing.assert_array_equal(batched.summaries, single.summaries)
        np.testing.assert_array_equal(batched.summaries[-1], stream[-1] - stream[-length])


@given(st.integers(1, 12), st.lists(st.lists(values, max_size=20), max_size=10))
def test_a_window_out_of_order_lacks_only_the_order_statistics(length, batches):
    light, full = Window(length, in_order=False), Window(length)
    for batch in batches:
        light.extend(batch)
        full.extend(batch)
        mean, std, *order, change = light.summaries
        assert light.count == full.count
        assert mean == pytest.approx(full.summaries[0], abs=1e-9, nan_ok=True)
        assert std**2 == pytest.approx(full.summaries[1] ** 2, abs=1e-8, nan_ok=True)
        assert np.isnan(order).all()
        np.testing.assert_array_equal(change, full.summaries[-1])


@pytest.mark.parametrize("in_order", [True, False])
def test_a_headway_that_comes_to_rest_has_no_deviation_at_all(in_order):
    random = np.random.default_rng(0)
    for moving in range(100, 200):
        window = Window(100, in_order)
        window.extend([*random.uniform(0, 4, moving).tolist(), *[1.7] * 100])
        assert window.summaries[1] == 0
