// The tree as an indented list, for a narrow screen and for printing a large tree.
import { depthFirst } from "./nodes.js";

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

function itemOf(node, { select, toggle }) {
  const item = element("li");
  const step = element("button", { id: `step-${node.id}`, className: "step", onclick: () => select(node) });
  item.style.setProperty("--depth", node.depth);
  step.style.background = node.fill;
  step.append(element("b", { textContent: node.step }), node.lines.join(" · "));
  item.append(step);
  if (node.children.length) {
    const id = `list-fold-${node.id}`;
    item.append(element("button", { id, className: "fold", ariaLabel: `Branches of node ${node.id}`, onclick: () => toggle(node, id) }));
  }
  return item;
}

// Paper has no panel to say it.
export function listBlanks(list) {
  const tests = depthFirst((each) => each.children).filter((node) => node.gaps);
  list.append(...tests.map((node) => element("li", { textContent: `#${node.id}: ${node.gaps}` })));
}

// Every node is listed, since print shows them all.
export function listTree(list, visible, actions) {
  const shown = new Set(visible);
  for (const node of depthFirst((each) => each.children)) {
    node.item ??= list.appendChild(itemOf(node, actions));
    node.item.classList.toggle("out-of-sight", !shown.has(node));
    if (node.children.length) Object.assign(node.item.lastChild, { textContent: node.open ? "−" : "+", ariaExpanded: String(node.open) });
  }
}
