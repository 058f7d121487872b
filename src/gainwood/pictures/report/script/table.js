// Sorts and searches the leaf table.
import { asksForNumber, matching } from "./search.js";

const searchBox = document.getElementById("search");
const hideFew = document.getElementById("hide-few");
const more = document.getElementById("more");
let mostOnPhone = 10; // rows, so that the tree is not a hundred swipes away

function keyOf(row, column) {
  const cell = row.cells[column];
  const text = cell.textContent.trim();
  const number = Number.parseFloat(text.replaceAll(",", ""));
  return Number.isNaN(number) || cell.classList.contains("rule") ? text : number;
}

// Numbers come before words in either direction, so that blanks stay last.
function compare(a, b, sign) {
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return sign * (typeof a === "number" ? a - b : a.localeCompare(b));
}

function sortBy(table, heading) {
  const sign = heading.ariaSort === "descending" ? 1 : -1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const keyed = [...table.tBodies[0].rows].map((row) => [keyOf(row, heading.cellIndex), row]);
  table.tBodies[0].append(...keyed.sort(([a], [b]) => compare(a, b, sign)).map(([, row]) => row));
  filter();
}

function addUp(shown) {
  const totals = [];
  for (const cell of shown.flatMap((row) => [...row.querySelectorAll("[data-adds]")])) {
    totals[cell.cellIndex] = (totals[cell.cellIndex] ?? 0) + Number(cell.dataset.adds);
    const percent = 100 * totals[cell.cellIndex];
    cell.textContent = `${percent > 0 && percent < 0.95 ? Number(percent.toPrecision(2)) : percent.toFixed(1)}%`;
  }
}

function filter() {
  const query = searchBox.value.trim();
  const rows = [...document.getElementById("leaves").tBodies[0].rows];
  const found = matching(rows, query);
  const hidesFew = hideFew.checked && !asksForNumber(query);
  const shown = found.filter((row) => !(hidesFew && row.classList.contains("few")));
  for (const row of rows) row.hidden = !shown.includes(row);
  for (const [place, row] of shown.entries()) row.classList.toggle("further", place >= mostOnPhone);
  more.hidden = shown.length <= mostOnPhone;
  addUp(shown);
  // Paper has no controls, so this says what they left out.
  const without = shown.length < found.length ? ", without small groups" : "";
  const searched = query && `, matching “${query}”`;
  document.getElementById("found").textContent = query || without ? `${shown.length} of ${rows.length} shown${searched}${without}` : "";
}

function lengthen() {
  mostOnPhone = Infinity;
  filter();
}

export function showAll() {
  searchBox.value = "";
  hideFew.checked = false;
  lengthen();
}

export function startTable(table) {
  const titles = [...table.tHead.rows[0].cells].map((heading) => heading.textContent);
  for (const cell of table.tBodies[0].querySelectorAll("th, td")) cell.dataset.title = titles[cell.cellIndex]; // for a phone
  for (const heading of table.tHead.rows[0].cells) heading.firstChild.addEventListener("click", () => sortBy(table, heading));
  for (const control of [searchBox, hideFew]) control.addEventListener("input", filter);
  more.addEventListener("click", lengthen);
  filter();
}
