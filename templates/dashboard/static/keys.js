// `/` goes to the search field, and the arrow keys walk the grid.
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function neighbour(cell, [down, right]) {
  const rows = cell.closest("tbody").rows;
  let [row, column] = [cell.parentElement.sectionRowIndex, cell.cellIndex];
  while ((cell = rows[(row += down)]?.cells[(column += right)])) {
    if (cell.querySelector("a")) return cell.querySelector("a");
  }
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  const cell = event.target.closest(".grid tbody :is(td, th)");
  const search = event.key === "/" && document.querySelector("input[type=search]");
  const next = cell && STEPS[event.key] ? neighbour(cell, STEPS[event.key]) : search;
  if (next) {
    event.preventDefault();
    next.focus();
  }
});
