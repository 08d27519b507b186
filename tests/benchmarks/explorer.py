"""From a click on a state to the frame with the new bars, in a browser, with a target chosen."""

import numpy as np

from tests.explorer.browsing import chromium, serve, settle

CLICKS = 20
# Observe the likeliest state of a variable other than the target, or retract its finding.
TIME_A_CLICK = """async (turn) => {
  const cards = [...document.querySelectorAll(".card:not(.target)")];
  const states = [...cards[(7 * turn) % cards.length].querySelectorAll(".state")];
  const length = (state) => parseFloat(state.querySelector("i").style.width);
  const likeliest = states.reduce((a, b) => (length(b) > length(a) ? b : a));
  const start = performance.now();
  likeliest.click();
  await new Promise((done) => {
    const changes = new MutationObserver(() => (changes.disconnect(), done()));
    changes.observe(document.getElementById("bars"), { attributeFilter: ["aria-busy"] });
  });
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def main():
    print("network  view           median  9th decile  slowest (ms)")
    with chromium() as browser:
        for name, target, view in [
            ("alarm", "HYPOVOLEMIA", "Whole"),
            ("munin", "R_MED_ALLCV_EW", "Neighbourhood"),
            ("munin", "R_MED_ALLCV_EW", "Whole"),
        ]:
            with serve(name) as explorer, browser.new_page() as page:
                page.goto(f"{explorer.url}#target={target}")
                settle(page)
                page.click(f"footer button:text('{view}')")
                times = []
                for turn in range(CLICKS):
                    page.wait_for_selector('main [aria-busy="true"]', state="detached")
                    page.wait_for_timeout(200)
                    times.append(page.evaluate(TIME_A_CLICK, turn))
                median, decile, slowest = np.percentile(times, [50, 90, 100])
                print(f"{name:8} {view:14} {median:6.0f} {decile:11.0f} {slowest:8.0f}")


if __name__ == "__main__":
    main()
