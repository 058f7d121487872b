// What the reader does: choosing, folding, and going between the table and the tree.
import { drawTree } from "./drawing.js";
import { layOut } from "./layout.js";
import { depthFirst, nodes, openChildren, pathTo, root, unfold } from "./nodes.js";
import { listBlanks, listTree } from "./outline.js";
import { describe } from "./panel.js";
import { startTable } from "./table.js";
import { READABLE_ZOOM, View } from "./view.js";

const OPEN_ENDS = 12; // a large tree starts folded to this size, or to what is readable
const byId = (id) => document.getElementById(id);
const middleOf = (node) => ({ x: node.x, y: node.y + node.height / 2 });

function startTree() {
  const view = new View(byId("frame"), byId("canvas"));
  let selected = root;

  const isList = () => !view.frame.offsetWidth;
  const showWindow = () => byId("window").scrollIntoView({ block: "nearest" });

  function mark() {
    for (const marked of document.querySelectorAll("#window .selected")) marked.classList.remove("selected");
    const ids = [`node-${selected.id}`, `step-${selected.id}`, ...pathTo(selected).map((node) => `edge-${node.id}`)];
    for (const id of ids) byId(id)?.classList.add("selected");
  }

  function draw() {
    const visible = depthFirst(openChildren);
    view.show(layOut(visible));
    drawTree(view.canvas, visible, { select: choose, toggle });
    listTree(byId("outline"), visible, { select: choose, toggle });
    mark();
  }

  function select(node) {
    selected = node;
    mark();
    describe(node);
  }

  function choose(node) {
    select(node);
    showWindow();
    if (isList()) byId(`step-${node.id}`).scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  // The node stays where it is on the screen, as far as the drawing's edges allow.
  function toggle(node, focusId) {
    const place = view.onScreen(node);
    node.open = !node.open;
    view.makeReadable();
    draw();
    if (!pathTo(selected).slice(0, -1).every((above) => above.open)) select(node);
    view.bring(node, place);
    byId(focusId).focus();
    if (node.open) byId(`${isList() ? "step" : "node"}-${node.children[0].id}`).scrollIntoView({ block: "nearest", inline: "nearest" });
    byId(focusId).scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function reset() {
    view.chosenZoom = null;
    const isLarge = byId("tree").classList.contains("large");
    unfold(isLarge ? OPEN_ENDS : Infinity);
    draw();
    for (let ends = OPEN_ENDS - 1; isLarge && ends > 1 && view.fitting < READABLE_ZOOM; ends--) {
      unfold(ends);
      draw();
    }
    select(root);
    view.bring(middleOf(root));
    byId("outline").scrollTo(0, 0);
  }

  function bringToMiddle(node) {
    view.bring(middleOf(node));
    const list = byId("outline");
    const step = byId(`step-${node.id}`).getBoundingClientRect();
    const { left, top, width, height } = list.getBoundingClientRect();
    list.scrollBy(step.left + step.width / 2 - left - width / 2, step.top + step.height / 2 - top - height / 2);
  }

  function reveal(node) {
    for (const above of pathTo(node).slice(0, -1)) above.open = true;
    view.makeReadable();
    draw();
    select(node);
    bringToMiddle(node);
    showWindow();
    byId(`${isList() ? "step" : "node"}-${node.id}`).focus({ preventScroll: true });
  }

  function revealFromAddress() {
    const node = nodes.find((each) => location.hash === `#tree-${each.id}`);
    if (node) reveal(node);
  }

  function zoomBy(factor) {
    const place = view.onScreen(middleOf(selected));
    view.zoomBy(factor, view.isInFrame(place) ? place : view.centre);
  }

  // Paper cannot be unfolded.
  let folded = [];
  function setPrinting(isPrinting) {
    if (byId("tree").classList.contains("large")) return; // it prints as a list, which has every node
    if (isPrinting) folded.push(...nodes.filter((node) => !node.open));
    for (const node of folded) node.open = isPrinting;
    if (!isPrinting) folded = [];
    draw();
  }

  const buttons = {
    "zoom-in": () => zoomBy(1.4),
    "zoom-out": () => zoomBy(1 / 1.4),
    fit: () => view.zoomTo(view.fitting),
    "unfold-all": () => {
      unfold(Infinity);
      view.makeReadable();
      draw();
      bringToMiddle(selected);
    },
    reset,
  };
  for (const [id, action] of Object.entries(buttons)) {
    byId(id).addEventListener("click", () => {
      action();
      showWindow();
    });
  }
  for (const link of document.querySelectorAll("[data-node]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      history.pushState(null, "", `#tree-${link.dataset.node}`); // so that Back returns to the table
      revealFromAddress();
    });
  }
  window.addEventListener("hashchange", revealFromAddress);
  window.addEventListener("beforeprint", () => setPrinting(true));
  window.addEventListener("afterprint", () => setPrinting(false));
  listBlanks(byId("blanks"));
  reset();
  revealFromAddress();
}

if (byId("leaves")) startTable(byId("leaves"));
if (root) startTree();
