// Whenever the address changes: mark what was entered, ask for the bars, then for their reasons.

import { $, element, printable } from "./dom.js";
import { showBeliefs, showScenario, visit } from "./graph.js";
import { codes, find, network, variables } from "./network.js";
import { showAnswers, showControls } from "./panel.js";
import { ask } from "./questions.js";
import { body, change, current, enter, past, undo } from "./scenario.js";
import { fit, zoom } from "./viewport.js";

const NOTICE_TIME = 6000;

async function update() {
  const scenario = current();
  const answer = ask("beliefs", body(scenario));
  $("bars").ariaBusy = true;
  $("undo").disabled = !past().length;
  $("clear").disabled = !scenario.evidence.size && !scenario.do.size;
  showScenario(scenario);
  showControls(scenario);

  const beliefs = await answer;
  showBeliefs(beliefs);
  showFindings(scenario, beliefs);
  $("problem").textContent = printable(beliefs.error ?? "");
  $("bars").ariaBusy = false;
  await showAnswers(scenario, beliefs);
}

// Findings that the server could not read go by their names, so that they can still be retracted.
function showFindings(scenario, { findings = [], clash = [] }) {
  const focused = $("chips").contains(document.activeElement);
  const chips = [...scenario.evidence.keys(), ...scenario.do.keys()].map((name, place) => {
    const [v, text] = [codes.get(name), printable(findings[place] ?? name)];
    return element(
      "li",
      { className: clash.includes(v) ? "clashes" : place >= scenario.evidence.size ? "set" : "" },
      element("button", { title: text, onclick: () => visit(v), disabled: v === undefined }, text),
      element("button", { ariaLabel: `Retract ${text}`, onclick: () => enter(name) }, "×"),
    );
  });
  $("chips").replaceChildren(...chips);
  const notable = $("chips").querySelector(".clashes") ?? chips.at(-1);
  if (notable) $("chips").scrollLeft = notable.offsetLeft - $("chips").offsetLeft;
  if (focused) (chips.at(-1)?.lastChild ?? $("undo")).focus();
}

let noticeTimer;

function notify(text, time = NOTICE_TIME) {
  $("notice").textContent = printable(text);
  clearTimeout(noticeTimer);
  if (time) noticeTimer = setTimeout(() => ($("notice").textContent = ""), time);
}

$("undo").onclick = undo;
$("clear").onclick = () => change((scenario) => Object.assign(scenario, { evidence: new Map(), do: new Map() }));
$("help").onclick = () => $("keys").showModal();
for (const button of document.querySelectorAll(".close")) button.onclick = () => button.closest("dialog").close();

$("save").onclick = async () => {
  notify("Writing the report…", 0);
  const { html, error } = await ask("report", body(current()));
  notify(error ?? "");
  if (error) return;
  const href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  element("a", { href, download: `${network.name || "network"}-report.html` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};

$("copy").onclick = async () => {
  const { code, error } = await ask("python", body(current()));
  if (error) return notify(error);
  const copied = await navigator.clipboard.writeText(code).then(() => true, () => false);
  $("python-title").textContent = copied ? "Copied to the clipboard" : "Copy these lines";
  $("code").textContent = code;
  $("python").showModal();
};

function search() {
  const text = $("search").value;
  if (!text.trim()) return;
  const v = find(text);
  if (v < 0) return notify(`No variable has “${text}” in its name.`);
  $("search").value = "";
  visit(v);
}

$("search").oninput = ({ inputType }) => {
  if (!inputType || inputType === "insertReplacementText") search(); // picked from the list
};
$("search").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // or it would go on to press the variable's name
  search();
};

const SHORTCUTS = {
  "/": () => $("search").focus(),
  "+": () => zoom(1.3),
  "=": () => zoom(1.3),
  "-": () => zoom(1 / 1.3),
  0: fit,
  "?": $("help").onclick,
};

addEventListener("keydown", (event) => {
  if (event.target.closest("input, dialog") || event.altKey) return;
  const command = event.ctrlKey || event.metaKey;
  const action = command ? event.key === "z" && undo : !event.target.matches("select") && SHORTCUTS[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

if (network.error) $("problem").textContent = network.error;
else {
  $("name").textContent = printable(network.name) || "Network";
  document.title = `${$("name").textContent} – pgmext`;
  $("names").append(...variables.map(({ caption }) => new Option(caption)));
  addEventListener("popstate", update);
  update();
}
