from math import inf, isnan, nan, nextafter

from hypothesis import example, given
from hypothesis import strategies as st

from safegap.messages import known

halves = st.builds(
    lambda n, digits: (n + 0.5) / 10**digits, st.integers(-999, 999), st.integers(0, 7)
)
beside_halves = st.builds(nextafter, halves, st.sampled_from([-inf, inf]))


@given(
    st.sampled_from([nan, inf]) | st.floats(-1e6, 1e6) | halves | beside_halves, st.integers(0, 7)
)
@example(0.00980665, 7)
def test_a_published_number_is_rounded_as_python_rounds(value, digits):
    assert known(value, digits) == (None if isnan(value) else round(value, digits))
