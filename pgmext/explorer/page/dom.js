// Elements are built, never parsed, so a label can only ever be text.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function shape(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// Text in which a line may break after each underscore or equals sign.
export const breakable = (text) => text.split(/(?<=[_=])/).flatMap((part) => [part, element("wbr")]).slice(0, -1);

export const percent = (share) => `${100 * share}%`;

// A caption's line breaks become spaces. Control characters, and the marks that would reverse the
// text after them, are spelled out.
export const printable = (text) =>
  text.replace(/[\t\r\n]+/g, " ").replace(/[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (c) => `\\u{${c.charCodeAt(0).toString(16)}}`);
