// A report's blocks as elements.

import { breakable, element, percent, printable } from "./dom.js";
import { visit } from "./graph.js";
import { variables } from "./network.js";

export function render({ error, blocks = [], waterfall, key }) {
  if (error) return [element("p", { className: "hint" }, printable(error))];
  return blocks.map((block) => {
    if (block.kind === "heading") return element(`h${block.level + 1}`, {}, printable(block.text));
    if (block.kind === "sentence") return element("p", {}, printable(block.text));
    return waterfall && block.header[1] === "share" ? steps(block.rows, waterfall, key) : table(block);
  });
}

function bar(start, end, className = "") {
  const fill = element("i", { className });
  Object.assign(fill.style, { left: percent(Math.min(start, end)), width: percent(Math.abs(end - start)) });
  return element("span", { className: "bar" }, fill);
}

function link(caption) {
  const v = variables.findIndex((variable) => variable.caption === caption);
  return v < 0 ? caption : element("button", { className: "link", onclick: () => visit(v) }, caption);
}

function table({ header, rows, numeric }) {
  const content = (cell, column) => {
    if (typeof cell === "number") return bar(0, cell);
    return header[column] === "measurement" ? link(printable(cell)) : printable(cell ?? "");
  };
  const line = (cells, tag, fill) =>
    element("tr", {}, ...cells.map((cell, i) => element(tag, { className: numeric[i] ? "number" : "" }, fill(cell, i))));
  const head = header.some(Boolean) ? [line(header, "th", String)] : [];
  return element("table", {}, ...head, ...rows.map((row) => line(row, "td", content)));
}

// From prior to posterior. A row with no label is a further path of the finding above it.
function steps(rows, ends, key) {
  const longest = Math.max(...ends) || 1;
  const spans = [[0, ends[0]], ...ends.slice(1).map((end, i) => [ends[i], end]), [0, ends.at(-1)]];
  const list = element("ol", { className: "waterfall" });
  for (const [label, number, , path] of rows) {
    if (label) {
      const place = list.children.length;
      const [start, end] = spans[place];
      const kind = place === 0 || place === ends.length ? "total" : end < start ? "against" : "for";
      const cells = [element("span", {}, ...breakable(printable(label))), element("span", { className: "number" }, number)];
      list.append(element("li", { className: kind }, ...cells, bar(start / longest, end / longest)));
    }
    if (path) addPath(list.lastChild, printable(path));
  }
  return element("div", {}, list, folded("How to read this", ...key.map((text) => element("p", {}, text))));
}

const folded = (summary, ...children) => element("details", {}, element("summary", {}, summary), ...children);

// A finding's first path shows, and unfolds to the others.
function addPath(step, path) {
  const last = step.lastChild;
  if (last.matches(".bar")) step.append(element("small", {}, path));
  else if (last.matches("small")) last.replaceWith(folded(last.textContent, element("p", {}, path)));
  else last.append(element("p", {}, path));
}
