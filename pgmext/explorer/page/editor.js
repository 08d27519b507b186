// The dialog for findings that take more than a click.

import { $, element } from "./dom.js";
import { network, variables } from "./network.js";
import { ask, drop } from "./questions.js";
import { current, enter, standing, toggle } from "./scenario.js";

const CHOICES = { observed: "Is", excluded: "Is not", set: "Set" };
const dialog = $("editor");

export function edit(v) {
  const [variable, scenario] = [variables[v], current()];
  const { name, states, captions } = variable;
  const finding = scenario.evidence.get(name);
  const given = finding?.constructor === Object ? new Map(Object.entries(finding)) : new Map();
  const weights = states.map((state, s) =>
    element("input", { type: "number", min: 0, step: "any", required: true, value: given.get(state) ?? 1, ariaLabel: `Likelihood of ${captions[s]}` }),
  );
  const choice = (s, wanted) =>
    element("button", {
      type: "button",
      textContent: CHOICES[wanted],
      ariaLabel: `${CHOICES[wanted]} ${captions[s]}`,
      ariaPressed: standing(scenario, name, states[s]) === wanted,
      disabled: wanted === "set" && !network.directed,
      onclick: () => finish(() => toggle(variable, states[s], wanted)),
    });
  const row = (caption, s) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, caption),
      element("td", {}, element("div", { className: "segments" }, ...Object.keys(CHOICES).map((wanted) => choice(s, wanted)))),
      element("td", {}, weights[s]),
    );

  $("editor-name").textContent = variable.caption;
  $("editor-description").textContent = variable.description;
  $("editor-problem").textContent = "";
  $("editor-states").replaceChildren(...captions.map(row));
  $("number").hidden = !variable.numeric;
  $("number").reset();
  $("number").onsubmit = async (event) => {
    const [state] = (await accepted(event, name, event.target.value.valueAsNumber)).findings;
    finish(() => enter(name, { finding: state }));
  };
  $("likelihood").onsubmit = async (event) => {
    const likelihood = Object.fromEntries(states.map((state, s) => [state, weights[s].valueAsNumber]));
    await accepted(event, name, likelihood);
    finish(() => enter(name, { finding: likelihood }));
  };
  $("retract").disabled = finding === undefined && !scenario.do.has(name);
  $("retract").onclick = () => finish(() => enter(name));
  dialog.showModal();
}

// The server's reading of a finding. If it is refused, the dialog stays, with the reason.
function accepted(event, name, finding) {
  event.preventDefault();
  return new Promise(async (resolve) => {
    const answer = await ask("reading", { evidence: [[name, finding]] }, "editor");
    if (answer.error) $("editor-problem").textContent = answer.error;
    else resolve(answer);
  });
}

function finish(action) {
  dialog.close();
  action();
}

dialog.addEventListener("close", () => drop("editor"));
