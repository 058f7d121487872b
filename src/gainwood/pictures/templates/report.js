// Draws the tree in #tree-data. Users' names reach the page only through textContent.
"use strict";

const SVG = "http://www.w3.org/2000/svg";
const LINE = 17, PAD = 9, BAR = 7, GAP = 18, KNOB = 9, DROP = 52; // in pixels at full size
const WRAP = 170, MAX_LINES = 4; // of an edge's condition; the panel has it whole
const OPEN_ENDS = 10, OPEN_DEPTH = 4; // a larger tree starts folded to about this size
const MARGIN = 20, LEAST_ZOOM = 0.02, READABLE_ZOOM = 0.7, MOST_ZOOM = 3, DRAG = 4;

const canvas = document.getElementById("canvas");
const scene = document.getElementById("scene");
const panel = document.getElementById("panel");
const { nodes, colours } = JSON.parse(document.getElementById("tree-data").textContent);
const root = nodes[0]; // parents come before their children
const view = { x: 0, y: 0, zoom: 1 };
const ruler = document.createElement("canvas").getContext("2d");
const family = getComputedStyle(canvas).fontFamily;
let selected = root;

// Measuring

function widthOf(text, bold = false) {
  ruler.font = `${bold ? 600 : 400} 13px ${family}`;
  return ruler.measureText(text).width;
}

function clipped(text, width, bold = false) {
  if (widthOf(text, bold) <= width) return text;
  const letters = [...text].slice(0, 80);
  while (widthOf(letters.join("") + "…", bold) > width) letters.pop();
  return letters.join("") + "…";
}

function wrapped(text) {
  const lines = [];
  for (const word of text.split(" ").filter(Boolean)) {
    const joined = `${lines.at(-1)} ${word}`;
    if (lines.length === MAX_LINES || (lines.length && widthOf(joined) <= WRAP)) lines[lines.length - 1] = joined;
    else lines.push(word);
  }
  return lines.map((line) => clipped(line, WRAP + 40));
}

function measure(node) {
  const lines = node.open || !node.folded ? node.lines : [node.lines[0], ...node.folded];
  node.shown = lines.map((line, index) => clipped(line, WRAP + 60, index === 0));
  node.label = wrapped(node.edge);
  node.width = Math.max(60, ...node.shown.map((line, index) => widthOf(line, index === 0))) + 2 * PAD;
  node.height = node.shown.length * LINE + 2 * PAD + (node.shares.length ? BAR + 3 : 0);
  node.labelWidth = Math.max(0, ...node.label.map((line) => widthOf(line))) + 8;
}

// Layout

const openChildren = (node) => (node.open ? node.children : []);

function visibleNodes() {
  const found = [], waiting = [root];
  while (waiting.length) {
    const node = waiting.pop();
    found.push(node);
    waiting.push(...openChildren(node).toReversed());
  }
  return found;
}

// A subtree's outline is its left and right edge at each depth. Siblings move as close as theirs allow.
function packChildren(node) {
  const children = openChildren(node), outline = [];
  for (const child of children) {
    const clearances = child.outline.slice(0, outline.length).map(([left], depth) => outline[depth][1] + GAP - left);
    child.offset = Math.max(0, ...clearances);
    child.outline.forEach(([left, right], depth) => {
      outline[depth] = [outline[depth]?.[0] ?? left + child.offset, right + child.offset];
    });
  }
  const middle = children.length ? children.at(-1).offset / 2 : 0;
  for (const child of children) child.offset -= middle;
  const half = Math.max(node.width, node.labelWidth) / 2;
  node.outline = [[-half, half], ...outline.map(([left, right]) => [left - middle, right - middle])];
}

function layOut(visible) {
  const rows = [];
  for (const node of visible) {
    measure(node);
    const row = (rows[node.depth] ??= { label: 0, box: 0 });
    row.label = Math.max(row.label, node.label.length * LINE);
    row.box = Math.max(row.box, node.height);
  }
  rows.forEach((row, depth) => {
    row.start = depth ? rows[depth - 1].top + rows[depth - 1].box : 0;
    row.top = depth ? row.start + DROP + row.label + PAD : 0;
  });
  visible.toReversed().forEach(packChildren);
  for (const node of visible) {
    node.row = rows[node.depth];
    node.x = node.parent ? node.parent.x + node.offset : 0;
    node.y = node.row.top;
  }
}

// Drawing

function add(parent, tag, attributes, text) {
  const element = parent.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return element;
}

function addButton(parent, attributes, action) {
  const button = add(parent, "g", { role: "button", tabindex: 0, ...attributes });
  button.addEventListener("click", action);
  button.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    action();
    document.getElementById(attributes.id).focus({ preventScroll: true });
  });
  return button;
}

function drawEdge(node) {
  const { parent, x, y, row } = node, bend = row.start + DROP / 2;
  const d = `M${parent.x},${parent.y + parent.height} V${row.start} C${parent.x},${bend} ${x},${bend} ${x},${row.start + DROP} V${y}`;
  node.edgeElement = add(scene, "path", { class: "edge", d, "stroke-width": 1.2 + (9 * node.rows) / root.rows });
}

function drawCondition(node) {
  const height = node.label.length * LINE, top = node.y - PAD - height;
  const group = add(scene, "g", { class: "condition" });
  add(group, "title", {}, node.edge);
  add(group, "rect", { x: node.x - node.labelWidth / 2, y: top, width: node.labelWidth, height, rx: 3 });
  node.label.forEach((line, index) => add(group, "text", { x: node.x, y: top + index * LINE + 13 }, line));
}

function drawBox(node) {
  const { width, height } = node, transform = `translate(${node.x - width / 2},${node.y})`;
  const kind = node.colour ? "leaf" : "test";
  const box = addButton(scene, { id: `node-${node.id}`, class: `node ${kind}`, transform }, () => select(node));
  add(box, "title", {}, node.lines.join("\n"));
  const paint = node.colour ? { fill: node.colour, stroke: node.colour, rx: 12 } : { rx: 2 };
  add(box, "rect", { class: "box", width, height, ...paint });
  node.shown.forEach((line, index) => {
    add(box, "text", { class: index ? "detail" : "name", x: width / 2, y: PAD + index * LINE + 12 }, line);
  });
  let x = PAD;
  for (const [label, share] of node.shares) {
    const length = share * (width - 2 * PAD);
    add(box, "rect", { x, y: height - PAD - BAR - 1, width: length, height: BAR, fill: colours[label] });
    x += length;
  }
  node.element = box;
}

function drawKnob(node) {
  const knob = addButton(scene, {
    id: `fold-${node.id}`,
    class: node.open ? "knob" : "knob folded",
    transform: `translate(${node.x},${node.y + node.height + 2})`,
    "aria-expanded": Boolean(node.open),
    "aria-label": `Branches of ${node.lines[0]}`,
  }, () => toggle(node));
  add(knob, "circle", { r: KNOB });
  add(knob, "path", { d: node.open ? "M-4,0 H4" : "M-4,0 H4 M0,-4 V4" });
}

function draw() {
  const visible = visibleNodes();
  layOut(visible);
  scene.replaceChildren();
  visible.slice(1).forEach(drawEdge);
  for (const node of visible) {
    if (node.parent) drawCondition(node);
    drawBox(node);
    if (node.children.length) drawKnob(node);
  }
  markSelected();
}

function markSelected() {
  for (const element of scene.querySelectorAll(".selected")) element.classList.remove("selected");
  selected.element.classList.add("selected");
  for (let node = selected; node.parent; node = node.parent) node.edgeElement.classList.add("selected");
}

// What the reader does

function select(node) {
  selected = node;
  markSelected();
  const conditions = new Map(); // a later condition on a column already includes the earlier ones
  for (let step = node; step.parent; step = step.parent) {
    if (!conditions.has(step.feature)) conditions.set(step.feature, step.merged);
  }
  panel.querySelector("h3").textContent = node.lines.join(" · ");
  panel.querySelector("ul").replaceChildren(
    ...[...conditions.values()].reverse().map((text) => Object.assign(document.createElement("li"), { textContent: text })),
  );
  const working = document.getElementById(`working-${node.id}`) ?? document.getElementById("no-working");
  document.getElementById("working").replaceChildren(working.content.cloneNode(true));
  panel.scrollTop = 0;
}

function toggle(node) {
  const { x, y } = node;
  node.open = !node.open;
  draw();
  moveTo(view.x + (x - node.x) * view.zoom, view.y + (y - node.y) * view.zoom); // it stays under the pointer
}

function moveTo(x, y, zoom = view.zoom) {
  Object.assign(view, { x, y, zoom });
  scene.setAttribute("transform", `translate(${x},${y}) scale(${zoom})`);
}

function zoomBy(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const zoom = Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, view.zoom * factor)), change = zoom / view.zoom;
  moveTo(x - (x - view.x) * change, y - (y - view.y) * change, zoom);
}

function fit(leastZoom = LEAST_ZOOM) {
  const { x, y, width, height } = scene.getBBox();
  const whole = Math.min(1.15, (canvas.clientWidth - 2 * MARGIN) / width, (canvas.clientHeight - 2 * MARGIN) / height);
  const zoom = Math.max(leastZoom, whole), centre = zoom > whole ? root.x : x + width / 2;
  const top = Math.max(MARGIN, (canvas.clientHeight - height * zoom) / 2);
  moveTo(canvas.clientWidth / 2 - centre * zoom, top - y * zoom, zoom);
}

// Opens the nodes with the most rows first.
function unfold(mostEnds, mostDepth = Infinity) {
  let ends = 1;
  for (const node of nodes.toSorted((a, b) => b.rows - a.rows)) {
    const more = Math.max(0, node.children.length - 1);
    node.open = !node.parent || (node.parent.open && node.depth < mostDepth && ends + more <= mostEnds);
    if (node.open) ends += more;
  }
  draw();
}

canvas.addEventListener("pointerdown", (down) => {
  if (down.button !== 0) return;
  const start = { ...view }, dragging = new AbortController(), options = { signal: dragging.signal };
  window.addEventListener("pointermove", (move) => {
    const dx = move.clientX - down.clientX, dy = move.clientY - down.clientY;
    // Capturing the pointer keeps a drag from ending as a click on a node.
    if (Math.hypot(dx, dy) > DRAG) canvas.setPointerCapture(down.pointerId);
    if (canvas.hasPointerCapture(down.pointerId)) moveTo(start.x + dx, start.y + dy);
  }, options);
  for (const end of ["pointerup", "pointercancel"]) window.addEventListener(end, () => dragging.abort(), options);
});

// The plain wheel scrolls the page. A pinch on a touchpad arrives with ctrlKey set.
canvas.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  const { left, top } = canvas.getBoundingClientRect();
  zoomBy(Math.exp(-event.deltaY / 300), event.clientX - left, event.clientY - top);
}, { passive: false });

const actions = {
  "zoom-in": () => zoomBy(1.3),
  "zoom-out": () => zoomBy(1 / 1.3),
  "fit": () => fit(),
  "unfold-all": () => { unfold(Infinity); fit(); },
  "fold-all": () => { unfold(0); fit(); },
};
for (const [id, action] of Object.entries(actions)) document.getElementById(id).addEventListener("click", action);

for (const node of nodes) {
  node.parent = nodes[node.parent];
  node.depth = node.parent ? node.parent.depth + 1 : 0;
  node.children = [];
  node.parent?.children.push(node);
}
unfold(OPEN_ENDS, nodes.length > 2 * OPEN_ENDS ? OPEN_DEPTH : Infinity);
fit(READABLE_ZOOM);
select(root);
