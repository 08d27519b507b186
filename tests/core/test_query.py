import pytest

from pgmext.core import PgmextError, encode_query
from tests.networks import gene


@pytest.mark.parametrize("target", ["A", ["B", "A"], {"A": "active"}])
def test_a_target_cannot_be_observed_too(target):
    with pytest.raises(PgmextError, match="A cannot be both queried and observed"):
        encode_query(gene(), target, {"A": "active"})


@pytest.mark.parametrize("target", [[], {}])
def test_a_target_cannot_be_empty(target):
    with pytest.raises(PgmextError, match="target is empty"):
        encode_query(gene(), target, None)


def test_a_question_about_one_variable_refuses_two():
    with pytest.raises(PgmextError, match="one variable, not A, B"):
        _ = encode_query(gene(), ["A", "B"], None).target


def test_a_question_about_a_state_shows_how_to_give_one():
    with pytest.raises(PgmextError, match=r"as in \{'A': 'active'\}"):
        _ = encode_query(gene(), "A", None).event
