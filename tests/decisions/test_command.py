import json

import pytest

from pgmext.decisions.decision_problem import DecisionProblem

WIDE = "action,active,inactive\ntreat,2,4\nwait,10,0\n"
LONG = "action,A,loss\ntreat,active,2\ntreat,inactive,4\nwait,inactive,0\nwait,active,10\n"


@pytest.fixture
def decide(cli, tmp_path):
    def run(text, *options):
        (tmp_path / "loss.csv").write_text(text)
        return cli("decide", "gene", tmp_path / "loss.csv", *options)

    return run


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        LONG,
        "inactive,Action,active\n4,treat,2\n0,wait,10\n",
        ",Inactive,ACTIVE\ntreat,4,2\nwait,0,10\n",
        "Losses\n\naction;active;inactive\ntreat;2,0;4,0\nwait;10,0;0,0\n",
        "Action,a,Loss\ntreat,Active,2\ntreat,INACTIVE,4\nwait,inactive,0\nwait,active,10\n",
    ],
)
def test_a_loss_file_gives_the_same_risks_however_it_is_laid_out(decide, text):
    outcome = decide(text, "--on", "A", "--format", "json")
    assert json.loads(outcome.out)["risks"] == pytest.approx({"treat": 3.4, "wait": 3})


def test_a_loss_on_two_variables_with_an_action_that_sets_a_third(decide):
    rows = [
        f"{b},{a},{c},{int(a == c == 'active')}"
        for b in ("active", "inactive")
        for c in ("inactive", "active")
        for a in ("active", "inactive")
    ]
    text = "\n".join(["action,A,C,loss", *rows])
    outcome = decide(text, "--on", "C", "A", "--sets", "B", "--format", "json")
    assert json.loads(outcome.out)["risks"] == pytest.approx({"active": 0.27, "inactive": 0.18})


def test_the_report_gives_the_action_the_price_and_the_next_measurement(decide):
    outcome = decide(WIDE, "--on", "A", "--margin", "0.5", "--costs", "C=0.2")
    assert "The best action is wait" in outcome.out
    assert "is -2.500" in outcome.out
    assert "Measure C next" in outcome.out


def test_without_a_loss_measurements_are_ranked_by_information(cli):
    outcome = cli("decide", "gene", "--on", "A", "--given", "C=active", "--format", "json")
    assert json.loads(outcome.out)["best"] == "B"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("action,active\ntreat,2\n", [], "no column for A=inactive"),
        ("action,active,inactive,dormant\ntreat,2,4,1\n", [], "Unknown state 'dormant'"),
        ("action,active,inactive\ntreat,2,4\nwait,,1\n", [], "'wait' when A=active is missing"),
        ("action,active,inactive\ntreat,2,4\n,1,1\n", [], "no action"),
        ("active,inactive\n2,4\n10,0\n", [], "no column for A=active"),
        (LONG + "wait,active,3\n", [], "two rows for 'wait' and active"),
        (LONG.replace("wait,active,10\n", ""), [], "'wait' when A=active is missing"),
        (WIDE, ["B"], "needs the columns action, A, B and loss"),
        (WIDE, ["--costs", "C=dear"], "must be a number"),
        (WIDE, ["B=active"], "--on takes variables without states: write B, not B=active"),
        (WIDE, ["--candidates", "B,C=active"], "--candidates takes variables without states"),
    ],
)
def test_a_bad_loss_file_gets_one_line(decide, text, options, message):
    outcome = decide(text, "--on", "A", *options)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err


def test_options_that_need_a_loss_are_not_ignored(cli):
    assert "loss table is needed" in cli("decide", "gene", "--on", "A", "--margin", "1").err


def test_do_and_a_likelihood_reach_the_decision(decide):
    options = "--on A --do B=active --given C=active:1,inactive:0.5 --format json"
    # A is active with weight 0.3 * 0.95, and inactive with 0.7 * 0.85.
    assert json.loads(decide(WIDE, *options.split()).out)["risks"]["wait"] == pytest.approx(
        10 * 0.285 / 0.88
    )


def test_several_targets_are_ranked_together(cli):
    outcome = cli("decide", "gene", "--on", "A", "B", "--format", "json")
    assert json.loads(outcome.out)["current"] == ["inactive", "inactive"]


UMBRELLA = """<smile><nodes>
<cpt id="Rain"><state id="yes"/><state id="no"/><probabilities>0.3 0.7</probabilities></cpt>
<decision id="Take"><state id="yes"/><state id="no"/></decision>
<decision id="Walk"><state id="yes"/><state id="no"/></decision>
<utility id="Joy"><parents>Take Rain</parents><utilities>7 8 0 10</utilities></utility>
</nodes></smile>"""


@pytest.fixture
def umbrella(cli, tmp_path):
    (path := tmp_path / "umbrella.xdsl").write_text(UMBRELLA)
    return lambda *options: cli("decide", path, *options)


def test_a_diagram_is_solved_valued_and_drawn(umbrella, tmp_path):
    options = ["--order", "Take", "Walk", "--next", "--format", "json"]
    result = json.loads(umbrella(*options, "--plot", tmp_path / "it.png").out)
    assert result["expected_utility"] == pytest.approx(7.7)
    assert result["next"]["values"] == pytest.approx({"Rain": 9.1 - 7.7})
    assert (tmp_path / "it.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--order"),
        (["--margin", "1"], "is an influence diagram, which takes no --costs, --sets, --margin"),
        (["--check"], "is an influence diagram, which takes no"),
        (["--on", "Rain", "--before", "Take"], "no --on"),
    ],
)
def test_a_diagram_with_the_wrong_options_gets_one_line(umbrella, options, message):
    outcome = umbrella(*options)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err


SETTING_B = "action,active,inactive\nactive,2,4\ninactive,10,0\n"
ON_A_AND_C = "action,A,C,loss\n" + "".join(
    f"go,{a},{c},1\n" for a in ("active", "inactive") for c in ("active", "inactive")
)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (WIDE, "--on A --do B=active --given C=active:1,inactive:0.5"),
        (LONG, "--on A --next"),
        (WIDE, "--on A --given A=active"),
        (ON_A_AND_C, "--on A C --given C=active"),
        (SETTING_B, "--on A --sets B --given C=active"),
        (SETTING_B, "--on B --sets B"),
    ],
)
def test_the_posterior_behind_the_risks_is_checked(decide, text, options):
    outcome = decide(text, *options.split(), "--check")
    assert outcome.status == 0
    assert "the reference engine agree" in outcome.out


def test_a_wrong_posterior_under_the_last_action_fails_the_check(decide, monkeypatch):
    right = DecisionProblem.chances
    monkeypatch.setattr(DecisionProblem, "chances", lambda self: right(self)[[0, 0]])
    assert decide(SETTING_B, "--on", "C", "--sets", "B", "--check").status == 1
