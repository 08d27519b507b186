// A variable on the graph: its name, and a bar for each state.

import { breakable, element, percent } from "./dom.js";
import { edit } from "./editor.js";
import { variables } from "./network.js";
import { choose, current, enter, standing, toggle } from "./scenario.js";

const MOST_ROWS = 12; // more of them scroll
const KEYS = { n: "excluded", s: "set" };

const lengthOf = (number = "") => percent(Number(number.replace(">", "")) || 0);

// Unlike scrollIntoView, this never moves a notebook that holds the page.
function scrollWithin({ offsetTop, offsetHeight, parentNode: list }) {
  list.scrollTop = Math.min(offsetTop, Math.max(list.scrollTop, offsetTop + offsetHeight - list.clientHeight));
}

export class Card {
  constructor(v) {
    this.v = v;
    this.variable = variables[v];
    const { name, caption, description, states } = this.variable;
    const title = [caption, description].filter(Boolean).join("\n");
    this.name = element("button", { className: "name", tabIndex: -1, title, onclick: () => choose(name) }, ...breakable(caption));
    this.tag = element("span", { className: "tag" });
    this.rows = states.map((_, s) => this.row(s));
    const more = { className: "more", tabIndex: -1, ariaLabel: `More findings for ${caption}`, onclick: () => edit(v) };
    this.node = element(
      "div",
      { className: "card", role: "group", ariaLabel: caption, onkeydown: (event) => this.press(event) },
      this.tag,
      element("div", { className: "head" }, this.name, element("button", more, "⋯")),
      element("div", { className: states.length > MOST_ROWS ? "states long" : "states", tabIndex: -1 }, ...this.rows.map((row) => row.button)),
    );
  }

  row(s) {
    const { name, states, captions } = this.variable;
    const [fill, pin] = [element("i"), element("b")];
    const number = element("span", { className: "number" });
    const onclick = (event) => {
      if (event.shiftKey) return toggle(this.variable, states[s], "excluded");
      const has = standing(current(), name, states[s]);
      return has === "set" ? enter(name) : toggle(this.variable, states[s], has || "observed");
    };
    const button = element(
      "button",
      { className: "state", tabIndex: -1, title: captions[s], onclick },
      element("span", { className: "label" }, captions[s]),
      element("span", { className: "bar" }, fill, pin),
      number,
    );
    return { button, fill, pin, number };
  }

  // The width and height, which never change. It must be in the document the first time.
  measure() {
    return (this.size ??= [this.node.offsetWidth + 1, this.node.offsetHeight]); // the width is rounded
  }

  place(x, y) {
    const [width, height] = this.size;
    const box = { left: x - width / 2, top: y - height / 2, width, height };
    for (const [side, pixels] of Object.entries(box)) this.node.style[side] = `${pixels}px`;
    this.node.style.visibility = this.node.dataset.fixed = "";
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    const state = this.variable.states[this.rows.findIndex((row) => row.button === event.target)];
    if (key === "t") choose(this.variable.name);
    else if (key === "m") edit(this.v);
    else if (key === "delete" || key === "backspace") enter(this.variable.name);
    else if (Object.hasOwn(KEYS, key) && state !== undefined) toggle(this.variable, state, KEYS[key]);
    else return;
    event.preventDefault();
  }

  // What the user has entered, and any `remarks` from the answers. Each look comes with its word.
  mark(scenario, remarks) {
    const { name, states } = this.variable;
    const finding = scenario.evidence.get(name);
    const kind = typeof finding === "string" ? "observed" : Array.isArray(finding) ? "narrowed" : "likelihood";
    const chosen = scenario.tab === "paths" ? { from: scenario.from, to: scenario.to } : { target: scenario.target };
    const roles = Object.keys(chosen).filter((role) => chosen[role] === name);
    const words = [...roles, finding !== undefined && kind, scenario.do.has(name) && "set", ...remarks].filter(Boolean);
    const standings = states.map((state) => standing(scenario, name, state));
    const marks = `${words} ${standings}`;
    if (marks === this.marks) return;
    this.marks = marks;
    this.node.className = ["card", ...words].join(" ");
    this.tag.textContent = words.filter((word) => word !== "observed").join(" · "); // that has its tick
    this.name.ariaPressed = roles.length > 0;
    this.rows.forEach(({ button }, s) => {
      button.dataset.standing = button.ariaDescription = standings[s];
      button.ariaPressed = standings[s] !== "";
      if (states.length > MOST_ROWS && ["observed", "set"].includes(standings[s])) scrollWithin(button);
    });
  }

  // Without `bars` there is no answer, and no number is left standing.
  show({ bars, pinned }) {
    this.rows.forEach((row, s) => {
      const [text, mark] = [bars?.[this.v][s] ?? "–", pinned?.[this.v][s]];
      if (row.text === text && row.mark === mark) return;
      Object.assign(row, { text, mark });
      row.number.textContent = text;
      row.fill.style.width = lengthOf(text);
      row.pin.style.left = lengthOf(mark);
    });
  }
}
