// The network as the server outlines it. A variable's code is its place in `variables`.

import { printable } from "./dom.js";
import { ask } from "./questions.js";

export const network = { name: "", variables: [], edges: [], ...(await ask("outline")) };
export const { variables } = network;
export const codes = new Map(variables.map(({ name }, v) => [name, v]));

for (const variable of variables) {
  variable.caption = printable(variable.caption);
  variable.captions = variable.captions.map(printable);
}

const neighbours = variables.map(() => []);
for (const [a, b] of network.edges) {
  neighbours[a].push(b);
  neighbours[b].push(a);
}

// The nearest variables, breadth first.
export function neighbourhood(v, most) {
  const near = new Set([v]);
  for (const u of near) for (const w of neighbours[u]) if (near.size < most) near.add(w);
  return near;
}

// Where to start without a target: one that the file marks, or the best connected variable.
export function hub() {
  const marked = variables.findIndex(({ role }) => role === "target");
  return marked >= 0 ? marked : neighbours.reduce((best, near, v) => (near.length > neighbours[best].length ? v : best), 0);
}

// The variable whose caption or name is this text or, failing that, holds it.
export function find(text) {
  const sought = text.trim().toLowerCase();
  const labels = variables.map(({ name, caption }) => [caption.toLowerCase(), name.toLowerCase()]);
  const exact = labels.findIndex((pair) => pair.includes(sought));
  return exact >= 0 ? exact : labels.findIndex((pair) => pair.some((label) => label.includes(sought)));
}
