import pytest

from safegap.support.tables import plain_numbers


def test_plain_numbers_are_read_in_any_usual_spelling():
    assert plain_numbers(["1", "-2.5", "1e3", " 4"]) == [1, -2.5, 1000, 4]
    assert plain_numbers(["007", ".5", "+3."]) == [7, 0.5, 3]


@pytest.mark.parametrize(
    "odd", ["1,5", "", " ", "nan", "1e999", "true", "null", '"1"', "[1]", "1]"]
)
def test_one_cell_that_is_no_plain_number_leaves_the_column_to_a_closer_look(odd):
    for cells in ([odd], [odd, "2"], ["1", odd], ["1", odd, "3"]):
        assert plain_numbers(cells) is None
