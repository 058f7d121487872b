// Measures the visible nodes' text, and places their boxes. Lengths are pixels at full size.
import { openChildren } from "./nodes.js";

export const LINE = 17;
export const PAD = 7;
export const DROP = 34;
const GAP = 14;
const WRAP = 140;
const MOST_LINES = 4; // of an edge's condition; the panel has it whole

const ruler = document.createElement("canvas").getContext("2d");
const family = getComputedStyle(document.body).fontFamily;

function widthOf(text, bold = false) {
  ruler.font = `${bold ? 600 : 400} 13px ${family}`;
  return ruler.measureText(text).width;
}

function clipped(text, width) {
  if (widthOf(text, true) <= width) return text;
  const letters = [...text].slice(0, 80);
  while (widthOf(`${letters.join("")}…`, true) > width) letters.pop();
  return `${letters.join("")}…`;
}

function wrapped(text) {
  const lines = [];
  for (const word of text.split(" ").filter(Boolean)) {
    const joined = `${lines.at(-1)} ${word}`;
    if (lines.length === MOST_LINES || (lines.length && widthOf(joined) <= WRAP)) lines[lines.length - 1] = joined;
    else lines.push(word);
  }
  return lines.map((line) => clipped(line, WRAP + 40));
}

function measure(node) {
  node.shown = [...node.lines, node.test].filter(Boolean).map((line) => clipped(line, WRAP + 70));
  node.label = wrapped(node.edge);
  node.width = Math.max(60, ...node.shown.map((line, index) => widthOf(line, index !== 1))) + 2 * PAD;
  node.height = node.shown.length * LINE + 2 * PAD + (node.test ? PAD : 0);
  node.labelWidth = Math.max(0, ...node.label.map((line) => widthOf(line))) + 8;
}

// A subtree's outline is its left and right edge at each depth. Siblings move as close as theirs allow.
function packChildren(node) {
  const children = openChildren(node);
  const sides = [];
  for (const child of children) {
    const clearances = child.sides.slice(0, sides.length).map(([left], depth) => sides[depth][1] + GAP - left);
    child.offset = Math.max(0, ...clearances);
    for (const [depth, [left, right]] of child.sides.entries()) {
      sides[depth] = [sides[depth]?.[0] ?? left + child.offset, right + child.offset];
    }
  }
  const middle = children.length ? children.at(-1).offset / 2 : 0;
  for (const child of children) child.offset -= middle;
  const half = Math.max(node.width, node.labelWidth) / 2;
  node.sides = [[-half, half], ...sides.map(([left, right]) => [left - middle, right - middle])];
}

// Returns the box that holds it all.
export function layOut(visible) {
  const rows = [];
  for (const node of visible) {
    if (!node.shown) measure(node);
    rows[node.depth] ??= { label: 0, box: 0 };
    node.row = rows[node.depth];
    node.row.label = Math.max(node.row.label, node.label.length * LINE);
    node.row.box = Math.max(node.row.box, node.height);
  }
  for (const [depth, row] of rows.entries()) {
    row.start = depth ? rows[depth - 1].top + rows[depth - 1].box : 0;
    row.top = depth ? row.start + DROP + row.label + PAD : 0;
  }
  for (const node of visible.toReversed()) packChildren(node);
  for (const node of visible) {
    node.x = node.parent ? node.parent.x + node.offset : 0;
    node.y = node.row.top;
  }
  const edges = visible[0].sides.flat();
  const left = Math.min(...edges) - GAP;
  return { x: left, y: -GAP, width: Math.max(...edges) + GAP - left, height: rows.at(-1).top + rows.at(-1).box + 6 * GAP };
}
