// Sorts and searches the leaf table.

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

function filter() {
  const words = searchBox.value.trim();
  const rows = [...document.getElementById("leaves").tBodies[0].rows];
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ");
    const whole = [...row.querySelectorAll('a[href^="#group-"]')].map((link) => document.querySelector(link.hash).textContent);
    const matches = [text, ...whole].join(" ").toLowerCase().includes(words.toLowerCase());
    row.hidden = !matches || (hideFew.checked && row.classList.contains("few"));
  }
  const shown = rows.filter((row) => !row.hidden);
  for (const [place, row] of shown.entries()) row.classList.toggle("further", place >= mostOnPhone);
  more.hidden = shown.length <= mostOnPhone;
  // Paper has no controls, so this says what they left out.
  const without = rows.some((row) => row.hidden && row.classList.contains("few")) && hideFew.checked ? ", without small groups" : "";
  const matching = words && `, matching “${words}”`;
  document.getElementById("found").textContent = words || without ? `${shown.length} of ${rows.length} shown${matching}${without}` : "";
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
  for (const heading of table.tHead.rows[0].cells) heading.firstChild.addEventListener("click", () => sortBy(table, heading));
  for (const control of [searchBox, hideFew]) control.addEventListener("input", filter);
  more.addEventListener("click", lengthen);
  filter();
}
