// The three tabs beside the graph, and the check below them.

import { render } from "./blocks.js";
import { $, element, printable } from "./dom.js";
import { showLight } from "./graph.js";
import { codes, variables } from "./network.js";
import { ask, drop } from "./questions.js";
import { body, change, current, openTab } from "./scenario.js";

const TABS = ["explain", "compare", "paths"];
const tabOf = ({ tab }) => (TABS.includes(tab) ? tab : TABS[0]);

export function fill(id, children = []) {
  $(id).replaceChildren(...children);
  $(id).ariaBusy = false;
}

// At once: the controls follow the scenario, and the answers to the last one stop being current.
export function showControls(scenario) {
  for (const tab of TABS) {
    const open = tab === tabOf(scenario);
    Object.assign($(`tab-${tab}`), { ariaSelected: open, tabIndex: open ? 0 : -1 });
    $(tab).hidden = !open;
  }
  for (const id of ["target", "from", "to"]) $(id).selectedIndex = order.indexOf(codes.get(scenario[id])) + 1;
  const { states = [], captions = [] } = variables[codes.get(scenario.target)] ?? {};
  $("state").replaceChildren(new Option("Automatic"), ...captions.map((caption, s) => new Option(caption, states[s])));
  Object.assign($("state"), { selectedIndex: states.indexOf(scenario.state) + 1, disabled: !states.length });
  $("no-target").hidden = scenario.target !== undefined;
  $("no-ends").hidden = body(scenario).ends.length > 0;
  $("no-pin").hidden = !!scenario.pinned;
  $("swap").disabled = $("unpin").disabled = !scenario.pinned;

  drop("explanation", "measurement", "trace", "check");
  for (const id of ["explanation", "measurement", "comparison", "trace"]) $(id).ariaBusy = true;
  fill("verdict");
  showLight([]);
}

// Once the bars are drawn, the open tab's own questions follow.
export async function showAnswers(scenario, beliefs) {
  const [tab, question] = [tabOf(scenario), body(scenario)];
  const refusal = !beliefs.bars && { error: "There is no answer for these findings." };
  fill("comparison", scenario.pinned && render(refusal || beliefs.comparison));
  const tracing = tab === "paths" && question.ends.length > 0;
  const explaining = tab === "explain" && scenario.target !== undefined;
  if (tracing) await showTrace(question);
  else fill("trace");
  if (explaining && !refusal) return showExplanation(question);
  fill("explanation", explaining ? render(refusal) : []);
  fill("measurement");
}

async function showTrace(question) {
  const { edges = [], blockers, ...answer } = await ask("trace", question);
  fill("trace", render(answer));
  showLight(edges.map(([a, b, open]) => [a, b, open ? "open" : "blocked", 1]), blockers);
}

async function showExplanation(question) {
  const { edges = [], ...answer } = await ask("explanation", question);
  fill("explanation", render(answer));
  $("followed").textContent = printable(answer.state ?? "");
  const widest = Math.max(...edges.map(([, , share]) => Math.abs(share)));
  showLight(edges.map(([a, b, share]) => [a, b, share > 0 ? "for" : "against", Math.abs(share) / widest]));
  if (answer.error) return fill("measurement");
  const ranking = await ask("measurement", question);
  fill("measurement", [element("h3", {}, "What to observe next"), ...render(ranking)]);
}

const byCaption = new Intl.Collator("en", { numeric: true }).compare;
const order = [...variables.keys()].sort((a, b) => byCaption(variables[a].caption, variables[b].caption));
const chosen = (select) => (select.selectedIndex ? select.value : undefined);

for (const id of ["target", "from", "to"]) {
  $(id).append(new Option("Choose…"), ...order.map((v) => new Option(variables[v].caption, variables[v].name)));
}
for (const id of ["target", "state", "from", "to"]) {
  $(id).onchange = () => change((s) => Object.assign(s, id === "target" && { state: undefined }, { [id]: chosen($(id)) }));
}

TABS.forEach((tab, place) => {
  $(`tab-${tab}`).onclick = () => openTab(tab);
  $(`tab-${tab}`).onkeydown = ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    const next = TABS.at((place + step) % TABS.length);
    openTab(next);
    $(`tab-${next}`).focus();
  };
});

const findingsOf = (scenario) => ({ evidence: scenario.evidence, do: scenario.do });
$("pin").onclick = () => change((s) => (s.pinned = findingsOf(s)));
$("unpin").onclick = () => change((s) => (s.pinned = undefined));
$("swap").onclick = () => change((s) => Object.assign(s, findingsOf(s.pinned), { pinned: findingsOf(s) }));

$("check").onclick = async () => {
  fill("verdict");
  $("verdict").ariaBusy = true;
  const answer = await ask("check", body(current()));
  $("verdict").dataset.ok = answer.ok;
  fill("verdict", render(answer));
};
