import pandas as pd
import pytest

from pgmext.bridge import encode_frame
from pgmext.core import MISSING, PgmextError

FRAME = pd.DataFrame({"A": ["x", "new", None, "new"], "B": pd.Categorical([*"uuuw"], [*"uvw"])})
STATES = {"A": ["y", "x"], "B": ["u"]}


def test_unknown_states_become_missing_values_on_request_and_are_counted():
    data = encode_frame(FRAME, states=STATES, on_unknown="missing")
    assert data.codes.tolist() == [[1, MISSING, MISSING, MISSING], [0, 0, 0, MISSING]]
    assert data.unknown_cells == 3


@pytest.mark.parametrize("setting", [None, "error"])
def test_an_unknown_state_names_the_setting_only_where_there_is_one(setting):
    with pytest.raises(PgmextError, match="'new' in row 1, column 'A'") as error:
        encode_frame(FRAME, states=STATES, on_unknown=setting)
    assert ("on_unknown='missing'" in str(error.value)) == bool(setting)


def test_a_misspelt_setting_is_refused():
    with pytest.raises(PgmextError, match="must be 'error' or 'missing', not 'nan'"):
        encode_frame(FRAME, on_unknown="nan")


def test_categories_and_given_states_count_as_declared():
    assert encode_frame(FRAME.assign(C=1), states={"C": [1]}).undeclared == (0,)
