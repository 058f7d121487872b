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

function startTree() {
  const view = new View(byId("frame"), byId("canvas"));
  let selected = root;

  function mark() {
    for (const marked of document.querySelectorAll(".viewer .selected")) marked.classList.remove("selected");
    const ids = [`node-${selected.id}`, `step-${selected.id}`, ...pathTo(selected).map((node) => `edge-${node.id}`)];
    for (const id of ids) byId(id)?.classList.add("selected");
  }

  function draw() {
    const visible = depthFirst(openChildren);
    view.show(layOut(visible));
    drawTree(view.canvas, visible, { select, toggle });
    listTree(byId("outline"), visible, { select, toggle });
    mark();
  }

  function select(node, goToPanel = false) {
    selected = node;
    mark();
    describe(node);
    if (goToPanel) byId("panel").focus();
  }

  function toggle(node, focusId) {
    node.open = !node.open;
    draw();
    if (!pathTo(selected).slice(0, -1).every((above) => above.open)) select(node);
    view.centreOn(node);
    byId(focusId).focus();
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
    view.centreOn(root);
  }

  function reveal(node) {
    for (const above of pathTo(node).slice(0, -1)) above.open = true;
    draw();
    if (view.zoom < READABLE_ZOOM) view.zoomTo(READABLE_ZOOM);
    select(node);
    const shown = byId(`${view.frame.clientWidth ? "node" : "step"}-${node.id}`);
    shown.focus();
    shown.scrollIntoView({ block: "center", inline: "center" });
  }

  const buttons = {
    "zoom-in": () => view.zoomBy(1.4),
    "zoom-out": () => view.zoomBy(1 / 1.4),
    fit: () => view.zoomTo("fit"),
    "unfold-all": () => {
      unfold(Infinity);
      draw();
      view.centreOn(selected);
    },
    reset,
  };
  for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);
  for (const link of document.querySelectorAll("[data-node]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      reveal(nodes.find((node) => node.id === Number(link.dataset.node)));
    });
  }
  listBlanks(byId("blanks"));
  reset();
}

if (byId("leaves")) startTable(byId("leaves"));
if (root) startTree();
