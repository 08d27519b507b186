"""Users' jobs, in a real browser. Asia's numbers are Lauritzen and Spiegelhalter's (1988)."""

import os
from importlib.util import find_spec
from pathlib import Path
from uuid import uuid4

import pytest

import pgmext as px
from tests.explorer.browsing import CHROMIUM, card, chromium, serve, settle, state


@pytest.fixture(scope="module")
def tab():
    if not (CHROMIUM and find_spec("playwright")):
        refuse = pytest.fail if os.environ.get("PGMEXT_REQUIRE_BROWSER") else pytest.skip
        refuse("This needs playwright, and chromium on PATH.")
    with chromium() as browser:
        tab = browser.new_page()
        tab.set_default_timeout(120_000)  # a busy machine is slow to start the workers
        yield tab


@pytest.fixture
def page(tab):
    """It fails its test on a script's error, or on anything that the security policy stops."""
    tab.set_viewport_size({"width": 1200, "height": 700})
    faults = []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    yield tab
    tab.unroute_all()
    assert faults == []


@pytest.fixture(scope="module")
def odd(awkward):
    with px.explore(awkward, port=0, browser=False, block=False) as explorer:
        yield explorer


def go(page, explorer, address=""):
    page.goto(f"{explorer.url}?{uuid4()}#{address}")  # a new query loads the page afresh
    settle(page)


def number(page, caption, name="yes"):
    settle(page)
    return state(page, caption, name).locator(".number").text_content()


def chips(page):
    settle(page)
    return page.locator("#chips button:first-child").all_text_contents()


def text(page, selector):
    settle(page)
    return page.inner_text(selector)


def more(page, caption):
    page.get_by_label(f"More findings for {caption}").click()


def test_a_click_observes_and_another_retracts(page, asia):
    go(page, asia)
    state(page, "smoke", "yes").click()
    assert (number(page, "lung"), chips(page)) == ("0.100", ["smoke=yes"])
    state(page, "smoke", "yes").click()
    assert (number(page, "lung"), chips(page)) == ("0.055", [])


def test_undo_clear_back_and_reload_follow_the_address(page, asia):
    go(page, asia)
    state(page, "smoke", "no").click()
    state(page, "asia", "yes").click()
    assert page.url.endswith("#is.smoke=no&is.asia=yes")
    page.click("#clear")
    assert chips(page) == []
    page.reload()
    settle(page)
    page.click("#undo")
    assert chips(page) == ["smoke=no", "asia=yes"]
    page.keyboard.press("Control+z")
    assert (number(page, "tub"), chips(page)) == ("0.0104", ["smoke=no"])
    page.go_back()
    assert number(page, "tub") == "0.050"


def test_an_intervention_says_nothing_of_its_causes(page, asia):
    go(page, asia)
    more(page, "lung")
    page.get_by_label("Set yes").click()
    assert (number(page, "smoke"), number(page, "xray")) == ("0.500", "0.980")
    assert chips(page) == ["do(lung=yes)"]
    assert page.locator("#edges .cut").count() == 1


def test_a_likelihood_is_weighed_and_a_bad_one_stays_in_its_dialog(page, asia):
    go(page, asia)
    more(page, "smoke")
    for name in ("yes", "no"):
        page.get_by_label(f"Likelihood of {name}").fill("0")
    page.keyboard.press("Enter")
    page.get_by_text("not all zero").wait_for()
    page.get_by_label("Likelihood of yes").fill("3")
    page.get_by_label("Likelihood of no").fill("1")
    page.keyboard.press("Enter")
    page.wait_for_selector("#editor", state="hidden")
    assert number(page, "smoke") == "0.750"


def test_a_number_finds_its_interval_and_states_can_be_ruled_out(page, odd):
    go(page, odd)
    more(page, "Age")
    page.get_by_label("Measured value").fill("63")
    page.keyboard.press("Enter")
    page.wait_for_selector("#editor", state="hidden")
    assert chips(page) == ["Age=old"]
    state(page, "Age", "young").click(modifiers=["Shift"])
    assert chips(page) == ["Age∈{middle, old}"]
    assert number(page, "Age", "old") == f"{0.454 / 0.695:.3f}"


def test_labels_are_text_and_saved_positions_are_kept(page, odd, awkward):
    go(page, odd)
    name = awkward.variables[0]
    card(page, name).locator(".name").click()
    state(page, "<b>Test</b> result", "'''").click()
    page.reload()
    assert chips(page) == ["<b>Test</b> result='''"]
    assert number(page, name, "</script>") == f"{0.27 / 0.41:.3f}"
    assert f"P({name} | <b>Test</b> result=''')" in text(page, "#explanation")
    assert (page.inner_text("h1"), page.locator("main img, aside img").count()) == ("<i>odd</i>", 0)
    assert card(page, "Age").bounding_box()["x"] < card(page, name).bounding_box()["x"]


def test_a_target_is_explained_and_its_paths_are_lit(page, asia):
    go(page, asia, "is.xray=yes&is.tub=yes")
    card(page, "lung").locator(".name").click()
    told = text(page, "#explain")
    for part in ("tub=yes explains away xray=yes", "least expected", "Measure smoke next"):
        assert part in told
    assert "Shapley value" in page.text_content("#explanation")  # under "How to read this"
    assert "evidence for yes" in page.inner_text("#legend")
    sides = [page.inner_text(f".waterfall .{side} span") for side in ("for", "against")]
    assert sides == ["xray=yes", "tub=yes"]
    assert page.locator("#edges .for, #edges .against").count() == 3  # those that meet at "either"


def test_two_names_give_their_trace(page, asia):
    go(page, asia)
    page.get_by_role("tab", name="Paths").click()
    for caption in ("asia", "smoke"):
        card(page, caption).locator(".name").click()
    assert "asia and smoke are d-separated" in text(page, "#trace")
    assert card(page, "either").locator(".tag").text_content() == "blocks"
    state(page, "xray", "yes").click()
    assert "d-connected given xray" in text(page, "#trace")
    assert page.locator("#edges .open").count() == 4


def test_a_pinned_scenario_is_compared(page, asia):
    go(page, asia, "target=lung&tab=compare&is.smoke=no")
    page.click("#pin")
    state(page, "smoke", "yes").click()
    assert "lung=yes\t0.010\t0.100\t+0.090" in text(page, "#comparison")
    page.click("#swap")
    assert "lung=yes\t0.100\t0.010\t-0.090" in text(page, "#comparison")


def test_impossible_evidence_is_named_and_kept(page, asia):
    go(page, asia, "is.xray=no&is.lung=yes")
    state(page, "either", "no").click()
    assert "lung=yes, either=no cannot hold together" in text(page, "#problem")
    assert (chips(page), number(page, "smoke")) == (["xray=no", "lung=yes", "either=no"], "–")
    assert page.locator("#chips .clashes").count() == 2
    page.get_by_label("Retract lung=yes").click()
    assert (text(page, "#problem"), number(page, "lung")) == ("", "0.000")


def test_a_bookmark_of_another_network_is_refused_and_can_be_mended(page, asia):
    go(page, asia, "is.smoke=yes&is.BP=LOW")
    assert "Unknown variable 'BP'" in text(page, "#problem")
    page.get_by_label("Retract BP").click()
    assert number(page, "lung") == "0.100"


def test_check_save_and_copy(page, asia):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    go(page, asia, "target=lung&is.smoke=yes")
    page.click("#check")
    assert "and the reference engine agree" in text(page, "#verdict")
    state(page, "smoke", "no").click()
    assert text(page, "#verdict") == ""
    with page.expect_download() as download:
        page.click("#save")
    assert "P(lung | smoke=no)" in Path(download.value.path()).read_text("utf-8")
    page.click("#copy")
    page.get_by_text("Copied to the clipboard").wait_for()
    exec(page.evaluate("navigator.clipboard.readText()"), names := {})
    assert names["marginals"]["lung"]["yes"] == pytest.approx(0.01)


def test_a_late_answer_neither_holds_up_the_bars_nor_passes_for_current(page, asia):
    go(page, asia, "target=lung")
    held = []
    page.route("**/explanation", lambda route: held.append(route))
    for name, posterior in (("yes", "0.100"), ("no", "0.010")):
        with page.expect_request("**/explanation"):
            state(page, "smoke", name).click()
        assert state(page, "lung", "yes").locator(".number").text_content() == posterior
        assert page.get_attribute("#explanation", "aria-busy") == "true"
    while len(held) < 2:
        page.wait_for_timeout(10)
    for route in reversed(held):
        route.continue_()
    assert "P(lung | smoke=no)" in text(page, "#explanation")


def test_the_keyboard_alone_will_do(page, asia):
    go(page, asia)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press("/", *"lun", "Enter", "t", "/", *"smo", "Enter", "ArrowDown", "Enter")
    assert "P(lung | smoke=yes)" in text(page, "#explanation")
    press("n")
    assert chips(page) == ["smoke=no"]
    press("s")
    assert chips(page) == ["do(smoke=yes)"]
    press("m", "Escape", "Delete")
    assert chips(page) == []


@pytest.mark.parametrize(("width", "height"), [(1024, 768), (768, 1024)])
def test_a_tablet_shows_every_card_and_nothing_overflows(page, asia, width, height):
    page.set_viewport_size({"width": width, "height": height})
    go(page, asia, "tab=paths&from=asia&to=smoke")
    frame = page.locator("#viewport").bounding_box()
    for box in (each.bounding_box() for each in page.locator(".card").all()):
        assert 0 <= box["x"] - frame["x"] <= frame["width"] - box["width"]
        assert 0 <= box["y"] - frame["y"] <= frame["height"] - box["height"]
    for selector in ("html", "#paths"):
        assert page.eval_on_selector(selector, "e => e.scrollWidth <= e.clientWidth")


def test_only_a_notebooks_cell_may_frame_the_page(page, asia, tmp_path):
    (host := tmp_path / "host.html").write_text(
        f'{asia._repr_html_()}<iframe src="{asia.url}?guess"></iframe>'
    )
    page.goto(host.as_uri())
    assert [frame.locator("#viewport").count() for frame in page.frames[1:]] == [1, 0]


def test_a_network_too_large_for_the_window_opens_legibly_on_its_target(page):
    with serve("alarm") as alarm:
        go(page, alarm, "target=HISTORY&tab=compare")
        frame, box = page.locator("#viewport").bounding_box(), card(page, "HISTORY").bounding_box()
        assert 0 <= box["x"] - frame["x"] <= frame["width"] - box["width"]
        assert 0 <= box["y"] - frame["y"] <= frame["height"] - box["height"]
        assert state(page, "HISTORY", "TRUE").bounding_box()["height"] > 15
        tag = card(page, "HISTORY").locator(".tag").bounding_box()
        assert tag["y"] + tag["height"] <= box["y"] + box["height"] + 1  # so it covers no edge


def test_the_clicked_card_holds_still_while_a_neighbourhood_grows(page):
    with serve("hepar2") as hepar2:
        go(page, hepar2, "target=Cirrhosis&is.alcoholism=present&is.ascites=present&tab=compare")
        state(page, "fibrosis", "present").focus()
        before = card(page, "fibrosis").bounding_box()
        page.dispatch_event("#tab-explain", "click")  # its paths bring more variables
        card(page, "ascites").wait_for()
        settle(page)
        assert card(page, "fibrosis").bounding_box() == pytest.approx(before, abs=1.5)


def test_a_large_network_opens_on_a_neighbourhood_and_is_searched_panned_and_zoomed(page):
    with serve("munin") as munin:
        go(page, munin, "target=R_MED_ALLCV_EW&tab=compare")
        assert text(page, "#extent") == "12 of 1,041 variables"
        assert card(page, "R_MED_CV_EW").is_visible()
        page.fill("#search", "l_sur_cv_ca")
        page.keyboard.press("Enter")
        settle(page)
        before = card(page, "L_SUR_CV_CA").bounding_box()
        page.mouse.move(before["x"] + 30, before["y"] + 40)
        page.mouse.down()
        page.mouse.move(before["x"] + 80, before["y"] + 40, steps=3)
        page.mouse.up()
        assert card(page, "L_SUR_CV_CA").bounding_box()["x"] == pytest.approx(before["x"] + 50)
        assert chips(page) == []  # the drag began on a state
        page.click("#zoom-in")
        assert card(page, "L_SUR_CV_CA").bounding_box()["width"] > before["width"]
