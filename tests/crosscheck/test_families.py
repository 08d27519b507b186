"""Every judge accepts a right answer and catches a spoiled one, and its call can be made again."""

from contextlib import suppress
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pgmext as px
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.copies import FactorCopy, ModelCopy, Recipe
from pgmext.crosscheck.patching import silenced
from pgmext.crosscheck.scripts import script_of
from tests.crosscheck.uses import USES, World

pytestmark = pytest.mark.filterwarnings("ignore")


def spoiled(answer):
    """An answer of the same kind that is wrong."""
    match answer:
        case bool() | np.bool_():
            return not answer
        case np.ndarray(dtype=dtype) if dtype.kind == "U":
            return answer[::-1]
        case _ if hasattr(answer, "coef_"):
            answer = copy(answer)
            answer.coef_ = spoiled(answer.coef_)
            return answer
        case int() | float() | np.ndarray():
            return answer * 1.01 + 0.01
        case FactorCopy(values=values):
            return replace(answer, values=values + 0.5 * (values == values.min()))
        case ModelCopy(factors=[*others, last]):
            return replace(answer, factors=[*others, spoiled(last)])
        case ModelCopy(roles={"adjustment": _} | {"frontdoor": _}):
            return replace(answer, roles={})
        case ModelCopy(edges=[edge, *_]):
            return replace(answer, edges=[other for other in answer.edges if {*other} != {*edge}])
        case Recipe(args=[_, *_]):
            return replace(answer, args=[])
        case Recipe(settings=settings):
            return replace(answer, settings=settings | {"beta": spoiled(settings["beta"])})
        case pd.DataFrame():
            return answer.iloc[[0] * len(answer)].set_axis(answer.index)
        case dict() if all(isinstance(state, int | np.integer) for state in answer.values()):
            return {name: 1 - state for name, state in answer.items()}
        case dict():
            return {key: spoiled(part) for key, part in answer.items()}
        case tuple():
            return tuple(map(spoiled, answer))
        case [FactorCopy() | Recipe(), *_]:
            return list(map(spoiled, answer))
        case [list()]:
            return [answer[0][1:]]
    return answer if isinstance(answer, str) else list(answer)[1:]


@pytest.fixture(scope="module", params=USES)
def judged(request, tmp_path_factory):
    """The last call of a use, pgmpy's answer and the log."""
    seen, verdict = [], Call.verdict
    with pytest.MonkeyPatch.context() as patch, px.audit(strict=True) as log, silenced():
        patch.setattr(Call, "verdict", lambda *pair: seen.append(pair) or verdict(*pair))
        USES[request.param](World(tmp_path_factory.mktemp("world")))
    return *seen[-1], log


def test_a_right_answer_is_accepted(judged):
    assert judged[2], judged[2]


def test_a_spoiled_answer_is_caught(judged):
    call, answer, _ = judged
    if call.judge.writes:  # the answer is the file
        flipped = [replace(cpd, values=cpd.values[::-1]) for cpd in call.model.factors]
        call = call.swapped(call.model, replace(call.model, factors=flipped))
    else:  # GES promises little, so it takes more to break its word
        answer = replace(answer, edges=[]) if call.name == "GES.fit" else spoiled(answer)
    assert not call.verdict(answer).agrees


def test_the_script_makes_the_call_again(judged):
    call, answer, _ = judged
    with px.audit() as log, silenced():
        exec(script_of(call, answer, []), {})
    assert log.outcomes[-1][:2] == (call.name, "agreed")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 101))
def test_whatever_disagrees_in_an_awkward_world_is_a_known_fault(seed, tmp_path):
    world = World(tmp_path, seed)
    with px.audit() as log, silenced():
        for use in USES.values():
            with suppress(Exception):  # pgmpy refuses some awkward models, which misleads nobody
                use(world)
    assert log.checked > 50 and not any(outcome.missed for outcome in log.outcomes), log
    assert all(wrong.fault for wrong in log.disagreements), log
