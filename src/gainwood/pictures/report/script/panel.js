// Says what leads to the chosen node, where a blank goes from it, and why it splits as it does.
import { pathTo } from "./nodes.js";
import { element } from "./outline.js";
import { showAll } from "./table.js";

function conditionItem([text, group]) {
  const item = element("li", { textContent: `${text} ` });
  if (group) item.append(element("a", { href: `#group-${group}`, textContent: "(all levels)" }));
  return item;
}

export function describe(node) {
  const panel = document.getElementById("panel");
  // A later condition on a column already includes the earlier ones.
  const conditions = new Map(pathTo(node).slice(1).map((step) => [step.feature, step.merged]));
  panel.querySelector("h3").textContent = node.lines.join(" · ");
  const rule = document.getElementById("rule");
  rule.replaceChildren(...[...conditions.values()].map(conditionItem));
  document.getElementById("answer").textContent = node.answer;
  document.getElementById("gaps").textContent = node.gaps;
  const link = element("a", { href: `#row-${node.id}`, textContent: "Find it in the table of groups", onclick: showAll });
  document.getElementById("to-table").replaceChildren(document.getElementById(`row-${node.id}`) ? link : "");
  const working = document.getElementById(`working-${node.id}`) ?? document.getElementById("no-working");
  document.getElementById("working").replaceChildren(working.content.cloneNode(true));
  panel.scrollTop = 0;
  const ruleHeight = rule.getBoundingClientRect().bottom - panel.getBoundingClientRect().top;
  document.getElementById("window").style.setProperty("--rule-height", `${ruleHeight + 30}px`);
}
