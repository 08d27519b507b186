// The variables that are in view, where the server lays them out, and the edges between them.

import { Card } from "./card.js";
import { $, shape } from "./dom.js";
import { codes, hub, neighbourhood, network, variables } from "./network.js";
import { ask } from "./questions.js";
import { current } from "./scenario.js";
import { holding, open, pan, reveal } from "./viewport.js";

const MOST_WHOLE = 50; // a larger network opens on a neighbourhood
const NEAR = 12; // variables around the target
const AROUND = 6; // and around one that is searched for
const ALONG = 14; // and along the first paths that are lit
const MOST_NEAR = 40; // past that, a search starts the neighbourhood afresh
const STRIDE = 80; // pixels that a key pans

const cards = new Map();
let drawn = []; // the cards in view, in reading order
let wanted = new Set(); // the variables in view once the layout has come
let whole = variables.length <= MOST_WHOLE;
let centre, sought;
let stop; // the graph is one stop for the Tab key, and the arrow keys move within it
let beliefs = {};
let light = { edges: [], blockers: [] };

const card = (v) => cards.get(v) ?? cards.set(v, new Card(v)).get(v);
const key = (a, b) => `${Math.min(a, b)} ${Math.max(a, b)}`;

async function draw(shown, growing = false) {
  wanted = shown;
  const next = [...shown].sort((a, b) => a - b).map(card);
  for (const { node } of next.filter(({ node }) => !node.isConnected)) {
    node.style.visibility = "hidden"; // it is here to be measured
    $("cards").append(node);
  }
  $("layout").ariaBusy = true;
  const boxes = next.map((c) => [c.variable.name, ...c.measure()]);
  const layout = await ask("layout", { boxes });
  $("layout").ariaBusy = false;
  if (layout.error) [whole, wanted] = [false, new Set(drawn.map(({ v }) => v))]; // the last view stays
  for (const [v, { node }] of cards) if (!wanted.has(v)) node.remove();
  [$("whole").ariaPressed, $("near").ariaPressed] = [whole, !whole];
  if (layout.error) return ($("extent").textContent = layout.error);
  $("extent").textContent = shown.size < variables.length ? `${shown.size} of ${variables.length.toLocaleString("en")} variables` : "";
  const inUse = growing && document.activeElement.closest(".card");
  if (inUse) holding(inUse, () => arrange(next, layout));
  else arrange(next, layout);
  showBeliefs(beliefs);
  showLight();
  if (!inUse) open(card(centre).node);
  if (shown.has(sought)) visit(sought);
}

function arrange(next, { centres, edges }) {
  const corners = next.flatMap(({ size: [w, h] }, i) => [-1, 1].map((d) => [centres[i][0] + (d * w) / 2, centres[i][1] + (d * h) / 2]));
  const points = [...corners, ...edges.flatMap(([, , route]) => route)];
  const extreme = (pick) => [0, 1].map((axis) => points.reduce((most, point) => pick(most, point[axis]), points[0][axis]));
  const [[left, top], [right, bottom]] = [extreme(Math.min), extreme(Math.max)];
  Object.assign($("canvas").style, { width: `${right - left}px`, height: `${bottom - top}px` });
  next.forEach((c, i) => {
    const [x, y] = (c.centre = centres[i]);
    c.place(x - left, y - top);
  });
  drawn = next.sort((a, b) => a.centre[1] - b.centre[1] || a.centre[0] - b.centre[0]);
  $("edges").replaceChildren(...edges.map(([a, b, route]) => arrow(a, b, route.map(([x, y]) => [x - left, y - top]))));
  if (!stop?.isConnected) setStop(drawn[0].name);
}

function arrow(a, b, route) {
  const tip = network.directed && route.pop();
  const group = shape("g", { "data-ends": key(a, b), "data-head": b });
  let d = `M${route[0]} C${route.slice(1).join(" ")}`;
  if (tip) {
    const angle = Math.atan2(tip[1] - route.at(-1)[1], tip[0] - route.at(-1)[0]);
    const behind = (length, turn) => [tip[0] - length * Math.cos(angle + turn), tip[1] - length * Math.sin(angle + turn)];
    group.append(shape("polygon", { points: [behind(1, 0), behind(9, 0.42), behind(9, -0.42)].join(" ") }));
    d += ` L${behind(6, 0)}`;
  }
  group.prepend(shape("path", { d }), shape("path", { d, class: "second" }));
  return group;
}

// A neighbourhood only grows until its centre changes, so that it holds still between clicks.
function include(more) {
  const grown = new Set([...wanted, ...more]);
  if (grown.size > wanted.size) draw(grown, !$("layout").matches("[aria-busy=true]"));
}

export function showScenario(scenario = current()) {
  const ends = scenario.tab === "paths" ? [scenario.from, scenario.to] : [];
  const target = codes.get(scenario.target) ?? centre ?? hub();
  if (whole) include(variables.keys());
  else if (target !== centre) draw(neighbourhood(target, NEAR));
  if (whole && target !== centre && drawn.length) reveal(card(target).node);
  centre = target;
  include(ends.map((name) => codes.get(name)).filter((v) => v !== undefined));
  mark(scenario);
}

function mark(scenario = current()) {
  for (const c of drawn) {
    c.mark(scenario, [beliefs.clash?.includes(c.v) && "clashes", light.blockers.includes(c.v) && "blocks"]);
  }
}

export function showBeliefs(answer) {
  beliefs = answer;
  document.body.classList.toggle("has-pinned", "pinned" in answer);
  for (const c of drawn) c.show(answer);
  mark();
}

// Each edge is [a, b, kind, strength from 0 to 1]. One that carries both ways has both kinds.
export function showLight(edges, blockers = []) {
  if (edges) light = { edges, blockers };
  const settings = current().do;
  const lit = Map.groupBy(light.edges, ([a, b]) => key(a, b));
  for (const group of $("edges").children) {
    const uses = lit.get(group.dataset.ends) ?? [];
    const cut = network.directed && settings.has(variables[group.dataset.head].name);
    const kinds = cut ? "cut" : uses.map(([, , kind]) => kind).join(" ");
    if (!kinds && !group.getAttribute("class")) continue;
    group.setAttribute("class", kinds);
    for (const [, , kind, strength] of uses) group.style.setProperty(`--${kind}-strength`, strength);
  }
  for (const item of $("legend").querySelectorAll("[data-edge]")) item.hidden = !$("edges").querySelector(`.${item.dataset.edge}`);
  mark();
  const onPaths = new Set(light.edges.flatMap(([a, b]) => [a, b]));
  if (edges) include([...onPaths].slice(0, ALONG));
}

// Go to a variable, and bring it into the neighbourhood if it is not there.
export function visit(v) {
  sought = v;
  if (!wanted.has(v)) {
    const near = neighbourhood(v, AROUND);
    return wanted.size < MOST_NEAR ? include(near) : draw(new Set([...neighbourhood(centre, NEAR), ...near]));
  }
  if (!drawn.includes(card(v))) return; // it is on its way
  sought = undefined;
  reveal(card(v).node);
  card(v).name.focus({ preventScroll: true, focusVisible: true });
}

$("whole").onclick = $("near").onclick = ({ target }) => {
  whole = target === $("whole");
  draw(whole ? new Set(variables.keys()) : neighbourhood(centre, NEAR));
  showLight(light.edges, light.blockers);
};

function setStop(button) {
  if (stop) stop.tabIndex = -1;
  stop = button;
  stop.tabIndex = 0;
}

$("cards").addEventListener("focusin", ({ target, relatedTarget }) => {
  if (target.matches("button")) setStop(target);
  if (target.matches(":focus-visible") && !relatedTarget?.closest("dialog")) reveal(target.closest(".card"));
});

$("viewport").addEventListener("keydown", (event) => {
  const [dx, dy] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? [];
  if (dx === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  const place = drawn.findIndex(({ node }) => node.contains(event.target));
  if (event.shiftKey || place < 0) return pan(-STRIDE * dx, -STRIDE * dy);
  const buttons = [drawn[place].name, ...drawn[place].rows.map((row) => row.button)];
  const within = dy && buttons[Math.max(buttons.indexOf(event.target), 0) + dy];
  (within || drawn.at((place + dx + dy) % drawn.length).name).focus();
});
