// The scenario lives in the address, as in #target=lung&is.xray=yes&do.smoke=no, and nowhere else.
// A finding is a state, a list of the states that it allows, or a likelihood by state.

const FIELDS = ["target", "state", "from", "to", "tab"];
const MOST_UNDONE = 100;

function parse(text) {
  const scenario = { evidence: new Map(), do: new Map() };
  for (const [key, value] of new URLSearchParams(text)) {
    const [kind, name] = [key.slice(0, 3), key.slice(3)];
    if (FIELDS.includes(key)) scenario[key] = value;
    else if (key === "pinned") scenario.pinned = parse(value);
    else if (kind === "do.") scenario.do.set(name, value);
    else if (kind === "is.") scenario.evidence.set(name, value);
    else if (kind === "in.") scenario.evidence.set(name, fromJson(value));
  }
  return scenario;
}

function fromJson(text) {
  try {
    return JSON.parse(text) ?? text;
  } catch {
    return text; // the server will say that it is no state
  }
}

function spell(scenario) {
  const address = new URLSearchParams();
  for (const key of FIELDS) if (scenario[key] !== undefined) address.append(key, scenario[key]);
  for (const [name, finding] of scenario.evidence) {
    if (typeof finding === "string") address.append(`is.${name}`, finding);
    else address.append(`in.${name}`, JSON.stringify(finding));
  }
  for (const [name, state] of scenario.do) address.append(`do.${name}`, state);
  if (scenario.pinned) address.append("pinned", spell(scenario.pinned));
  return `${address}`;
}

export const current = () => parse(location.hash.slice(1));

// As the server takes it.
export function body({ evidence, do: settings, target, state, from, to, pinned }) {
  const ends = from !== undefined && to !== undefined ? [from, to] : [];
  return { evidence: [...evidence], do: [...settings], target, state, ends, pinned: pinned && body(pinned) };
}

// Each entry of the browser's history holds the way back from it, so undo survives a reload.
export const past = () => history.state ?? [];

function go(address, before, method = "pushState") {
  history[method](before.slice(-MOST_UNDONE), "", `#${address}`);
  dispatchEvent(new Event("popstate"));
}

export function change(edit) {
  const scenario = current();
  const before = spell(scenario);
  edit(scenario);
  if (spell(scenario) !== before) go(spell(scenario), [...past(), before]);
}

export function undo() {
  if (past().length) go(past().at(-1), past().slice(0, -1));
}

export const openTab = (tab) => go(spell({ ...current(), tab }), past(), "replaceState");

// What the scenario says of one state.
export function standing({ evidence, do: settings }, name, state) {
  const finding = evidence.get(name);
  if (settings.get(name) === state) return "set";
  if (finding === state) return "observed";
  if (Array.isArray(finding) && !finding.includes(state)) return "excluded";
  return "";
}

// A variable takes one finding or one setting. With neither, it is retracted.
export function enter(name, { finding, setting } = {}) {
  change((scenario) => {
    if (finding === undefined) scenario.evidence.delete(name);
    else scenario.evidence.set(name, finding);
    if (setting === undefined) scenario.do.delete(name);
    else scenario.do.set(name, setting);
  });
}

// Give a state this standing, or take it away if the state has it.
export function toggle({ name, states }, state, wanted) {
  const scenario = current();
  const has = (other) => standing(scenario, name, other) === wanted;
  if (wanted === "excluded") {
    const allowed = states.filter((other) => has(other) === (other === state));
    // Ruling out the last state left means that the user has changed their mind.
    const finding = allowed.length ? allowed : states.filter((other) => other !== state);
    enter(name, finding.length < states.length ? { finding } : {});
  } else if (has(state)) enter(name);
  else enter(name, wanted === "set" ? { setting: state } : { finding: state });
}

// A click on a variable's name: the target or, among the paths, the next end.
export function choose(name) {
  change((scenario) => {
    if (scenario.tab !== "paths") {
      scenario.target = scenario.target === name ? undefined : name;
      scenario.state = undefined;
    } else if (scenario.from === undefined || scenario.to !== undefined) {
      [scenario.from, scenario.to] = [name, undefined];
    } else if (scenario.from !== name) scenario.to = name;
  });
}
