// The tree's nodes, and which are unfolded. Users' names reach the page only through textContent.

export const nodes = JSON.parse(document.getElementById("tree-data").textContent); // parents come first
export const root = nodes[0];

for (const node of nodes) {
  node.parent = nodes[node.parent];
  node.depth = node.parent ? node.parent.depth + 1 : 0;
  node.children = [];
  node.parent?.children.push(node);
}

export const openChildren = (node) => (node.open ? node.children : []);

export function depthFirst(childrenOf) {
  const found = [];
  const waiting = [root];
  while (waiting.length) {
    const node = waiting.pop();
    found.push(node);
    waiting.push(...childrenOf(node).toReversed());
  }
  return found;
}

export function pathTo(node) {
  const path = [];
  for (let step = node; step; step = step.parent) path.unshift(step);
  return path;
}

// Opens the nodes with the most rows first.
export function unfold(mostEnds) {
  let ends = 1;
  for (const node of nodes.toSorted((a, b) => b.rows - a.rows)) {
    const more = Math.max(0, node.children.length - 1);
    node.open = !node.parent || (node.parent.open && ends + more <= mostEnds);
    if (node.open) ends += more;
  }
}
