// Sorts and searches the leaf table.

function keyOf(row, column) {
  const text = row.cells[column].textContent.trim();
  const number = Number.parseFloat(text.replaceAll(",", ""));
  return Number.isNaN(number) ? text : number;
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
}

export function search(words) {
  const rows = [...document.getElementById("leaves").tBodies[0].rows];
  document.getElementById("search").value = words;
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ");
    const whole = [...row.querySelectorAll('a[href^="#group-"]')].map((link) => document.querySelector(link.hash).textContent);
    row.hidden = ![text, ...whole].join(" ").toLowerCase().includes(words.trim().toLowerCase());
  }
  const count = rows.filter((row) => !row.hidden).length;
  document.getElementById("found").textContent = words ? `${count} of ${rows.length}` : "";
}

export function startTable(table) {
  for (const heading of table.tHead.rows[0].cells) heading.firstChild.addEventListener("click", () => sortBy(table, heading));
  document.getElementById("search").addEventListener("input", (event) => search(event.target.value));
}
