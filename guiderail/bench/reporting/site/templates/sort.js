// A cell sorts by the number that it starts with, if any. An empty one, "–", always goes last.
for (const head of document.querySelectorAll("thead th")) {
  head.addEventListener("click", () => {
    const body = head.closest("table").tBodies[0];
    const text = (row) => row.cells[head.cellIndex].textContent;
    const number = (row) => (head.cellIndex ? parseFloat(text(row).replaceAll(",", "")) : NaN);
    const rising = head.ariaSort ? head.ariaSort === "descending" : !head.cellIndex;
    for (const other of head.parentNode.cells) other.ariaSort = null;
    head.ariaSort = rising ? "ascending" : "descending";
    const compare = (a, b) => {
      const lead = number(a) - number(b);
      const order = Number.isNaN(lead) ? text(a).localeCompare(text(b)) : lead;
      return (text(a) === "–") - (text(b) === "–") || (rising ? order : -order);
    };
    body.append(...[...body.rows].sort(compare));
  });
}
