// Tables sort, filter and fold. Without this script they are shown in full.
const OPEN_ROWS = 12;
const collator = new Intl.Collator(undefined, { numeric: true });

function numberIn(text) {
  return parseFloat(text.replace("−", "-").replace(/^\x3c/, "").replace(/,(?=\d{3})/g, ""));
}

function sortRows(rows, column, isText, direction) {
  const keys = new Map(rows.map((row) => {
    const text = row.cells[column].textContent.trim();
    return [row, isText ? text : numberIn(text)];
  }));
  const isMissing = (key) => Number.isNaN(key) || key === "–";
  rows.sort((first, second) => {
    const [a, b] = [keys.get(first), keys.get(second)];
    if (isMissing(a) || isMissing(b)) return isMissing(a) - isMissing(b);
    return direction * (isText ? collator.compare(a, b) : a - b);
  });
}

// Only names are searched, since scores hold every digit. A number must be whole, so "8" finds neither 18
// nor 0.8. Rows that have the whole phrase at the start of a word are preferred to those with its words.
function matchingRows(rows, query) {
  const words = query.toLowerCase().split(/[\s/]+/).filter(Boolean).map((word) => {
    const literal = word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    return (/^\d/.test(word) ? "(?<!\\d|\\d\\.)" : "") + literal + (/\d$/.test(word) ? "(?!\\.?\\d)" : "");
  });
  const names = (row) => {
    const cells = row.querySelectorAll(".text");
    return [...(cells.length ? cells : row.cells)].map((cell) => cell.textContent.toLowerCase()).join(" | ");
  };
  const phrase = new RegExp(`(?<![a-z_])${words.join("[\\s/]+")}`);
  const exact = rows.filter((row) => phrase.test(names(row)));
  return exact.length ? exact : rows.filter((row) => words.every((word) => new RegExp(word).test(names(row))));
}

function enhance(figure) {
  const table = figure.querySelector("table");
  const rows = [...table.tBodies[0].rows];
  const headers = [...table.tHead.rows[0].cells];
  const filter = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter rows" });
  const toggle = document.createElement("button");
  let isOpen = false;

  function update() {
    const matching = matchingRows(rows, filter.value);
    const isLong = matching.length > OPEN_ROWS + 3;
    const shown = new Set(isLong && !isOpen ? matching.slice(0, OPEN_ROWS) : matching);
    for (const row of rows) row.hidden = !shown.has(row);
    toggle.hidden = !isLong;
    toggle.textContent = isOpen ? "Show fewer" : `Show all ${matching.length.toLocaleString("en")} rows`;
  }

  headers.forEach((header, column) => {
    const button = Object.assign(document.createElement("button"), { title: "Sort by this column" });
    button.append(...header.childNodes);
    header.append(button);
    header.addEventListener("click", () => {
      const order = header.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", order);
      sortRows(rows, column, header.classList.contains("text"), order === "ascending" ? 1 : -1);
      table.tBodies[0].replaceChildren();
      table.tBodies[0].append(...rows);
      update();
    });
  });
  filter.setAttribute("aria-label", "Filter rows");
  filter.addEventListener("input", update);
  toggle.addEventListener("click", () => { isOpen = !isOpen; update(); });
  if (rows.length > 2) figure.prepend(filter);
  table.parentElement.after(toggle);
  update();
}

function openLinkedSection() {
  const folded = document.getElementById(location.hash.slice(1))?.closest("details");
  if (folded) folded.open = true;
}

document.querySelectorAll("figure.table").forEach(enhance);
addEventListener("hashchange", openLinkedSection);
openLinkedSection();
