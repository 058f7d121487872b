// Draws the placed nodes as SVG.
import { DROP, LINE, PAD } from "./layout.js";
import { root } from "./nodes.js";

const KNOB = 12;

function add(parent, tag, attributes, text) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return element;
}

function addButton(parent, attributes, action) {
  const button = add(parent, "g", { role: "button", tabindex: 0, ...attributes });
  button.addEventListener("click", action);
  button.addEventListener("focus", () => button.scrollIntoView({ block: "nearest", inline: "nearest" }));
  button.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    action();
  });
  return button;
}

function drawEdge(canvas, node) {
  const { parent, x, y, row } = node;
  const bend = row.start + DROP / 2;
  const d = `M${parent.x},${parent.y + parent.height} V${row.start} C${parent.x},${bend} ${x},${bend} ${x},${row.start + DROP} V${y}`;
  add(canvas, "path", { id: `edge-${node.id}`, class: "edge", d, "stroke-width": 1.2 + (9 * node.rows) / root.rows });
}

function drawCondition(canvas, node) {
  const height = node.label.length * LINE;
  const top = node.y - PAD - height;
  const group = add(canvas, "g", { class: "condition" });
  add(group, "rect", { x: node.x - node.labelWidth / 2, y: top, width: node.labelWidth, height, rx: 3 });
  for (const [index, line] of node.label.entries()) add(group, "text", { x: node.x, y: top + index * LINE + 13 }, line);
}

function drawBox(canvas, node, select) {
  const { width, height } = node;
  const place = { id: `node-${node.id}`, class: node.test ? "node test" : "node leaf", transform: `translate(${node.x - width / 2},${node.y})` };
  const box = addButton(canvas, place, () => select(node));
  add(box, "title", {}, [node.step, ...node.lines].join("\n"));
  add(box, "rect", { class: "box", width, height, fill: node.fill, rx: node.test ? 10 : 0 });
  for (const [index, line] of node.shown.entries()) {
    const isBold = index === 0 || index === node.lines.length;
    add(box, "text", { class: isBold ? "bold" : "", x: width / 2, y: PAD + index * LINE + 12 }, line);
  }
}

function drawKnob(canvas, node, toggle) {
  const attributes = {
    id: `fold-${node.id}`,
    class: node.open ? "knob" : "knob folded",
    transform: `translate(${node.x},${node.y + node.height + 2})`,
    "aria-expanded": Boolean(node.open),
    "aria-label": `Branches of node ${node.id}`,
  };
  const knob = addButton(canvas, attributes, () => toggle(node, attributes.id));
  add(knob, "circle", { r: KNOB });
  add(knob, "path", { d: node.open ? "M-5,0 H5" : "M-5,0 H5 M0,-5 V5" });
}

export function drawTree(canvas, visible, { select, toggle }) {
  canvas.replaceChildren();
  for (const node of visible.slice(1)) drawEdge(canvas, node);
  for (const node of visible) {
    if (node.parent) drawCondition(canvas, node);
    drawBox(canvas, node, select);
    if (node.children.length) drawKnob(canvas, node, toggle);
  }
}
