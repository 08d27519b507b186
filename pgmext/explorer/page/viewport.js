// Pan and zoom, by mouse, touch and key.

import { $ } from "./dom.js";

const SCALES = { least: 0.005, distant: 0.15, readable: 0.7, easy: 0.9, largestFit: 1.2, most: 2.5 };
const MARGIN = 20;
const SLIP = 5; // pixels that a click may move before it is a drag
const [viewport, canvas] = [$("viewport"), $("canvas")];
const view = { x: 0, y: 0, scale: 1 };
const pointers = new Map();
let follow; // until the user moves the view, this places it again when the window's size changes
let dragged = false;

function place(changes, onResize) {
  Object.assign(view, changes);
  follow = onResize;
  canvas.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
  canvas.classList.toggle("distant", view.scale < SCALES.distant);
  viewport.tabIndex = view.scale < SCALES.distant ? 0 : -1; // from afar there is no state to focus
}

export const pan = (dx, dy) => place({ x: view.x + dx, y: view.y + dy });

export function zoom(factor, x = viewport.clientWidth / 2, y = viewport.clientHeight / 2) {
  const scale = Math.min(Math.max(view.scale * factor, SCALES.least), SCALES.most);
  const ratio = scale / view.scale;
  place({ scale, x: x - (x - view.x) * ratio, y: y - (y - view.y) * ratio });
}

function fittingScale() {
  const room = Math.min((viewport.clientWidth - 2 * MARGIN) / canvas.offsetWidth, (viewport.clientHeight - 2 * MARGIN) / canvas.offsetHeight);
  return Math.max(Math.min(room, SCALES.largestFit), SCALES.least);
}

// The view that is centred on a card, as nearly as it can be without wasting room past the graph.
function around(card, scale) {
  const offset = (room, length, middle) => {
    const spare = room - scale * length;
    if (spare >= 0) return spare / 2;
    return Math.max(spare - MARGIN, Math.min(room / 2 - scale * middle, MARGIN));
  };
  return {
    scale,
    x: offset(viewport.clientWidth, canvas.offsetWidth, card.offsetLeft + card.offsetWidth / 2),
    y: offset(viewport.clientHeight, canvas.offsetHeight, card.offsetTop + card.offsetHeight / 2),
  };
}

const readable = (scale) => (scale < SCALES.readable ? SCALES.easy : scale);

export const fit = () => place(around(canvas, fittingScale()), fit);

// The whole graph if it can be read so, and otherwise as much of it around this card as can.
export const open = (card) => place(around(card, readable(fittingScale())), () => open(card));

// Move the cards, and the view along with this one, which so stays under the pointer.
export function holding(card, move) {
  const [left, top] = [card.offsetLeft, card.offsetTop];
  move();
  pan(view.scale * (left - card.offsetLeft), view.scale * (top - card.offsetTop));
}

// Bring a card into view at a size that can be read, unless it is so already.
export function reveal(card) {
  const [box, frame] = [card.getBoundingClientRect(), viewport.getBoundingClientRect()];
  const inside = box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= frame.bottom;
  if (!inside || view.scale < SCALES.readable) place(around(card, readable(view.scale)));
}

function position(event) {
  const frame = viewport.getBoundingClientRect();
  return [event.clientX - frame.left, event.clientY - frame.top];
}

viewport.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  pointers.set(event.pointerId, position(event));
  dragged = false;
});

viewport.addEventListener("pointermove", (event) => {
  if (!pointers.has(event.pointerId)) return;
  const [[x0, y0], [x, y]] = [pointers.get(event.pointerId), position(event)];
  if (!dragged && Math.hypot(x - x0, y - y0) < SLIP) return;
  dragged = true;
  viewport.setPointerCapture(event.pointerId); // so that a drag ends in no click on a state
  pointers.set(event.pointerId, [x, y]);
  const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
  if (!other) return pan(x - x0, y - y0);
  const [ox, oy] = other;
  zoom(Math.hypot(x - ox, y - oy) / (Math.hypot(x0 - ox, y0 - oy) || 1), ox, oy);
});

for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => pointers.delete(event.pointerId));

viewport.addEventListener("wheel", (event) => {
  if (event.target.closest(".long") && !event.ctrlKey) return; // a long list of states scrolls
  event.preventDefault();
  zoom(Math.exp(-Math.max(-40, Math.min(event.deltaY, 40)) / (event.ctrlKey ? 100 : 250)), ...position(event));
});

viewport.addEventListener("dblclick", (event) => event.target.closest(".card") || zoom(2, ...position(event)));

new ResizeObserver(() => follow?.()).observe(viewport);
$("fit").onclick = fit;
$("zoom-in").onclick = () => zoom(1.3);
$("zoom-out").onclick = () => zoom(1 / 1.3);
