/** Runs in the page. It is text so that the build needs no bundler and copies no assets. */
export const SCRIPT = `
// A table that does not fit becomes a list of rows, since a figure cut at the edge reads as another figure.
function fitTables() {
  const frames = [...document.querySelectorAll(".frame")].filter((frame) => !frame.closest("details:not([open])"));
  for (const frame of frames) frame.classList.remove("stacked");
  for (const frame of frames.filter((frame) => frame.scrollWidth > frame.clientWidth)) frame.classList.add("stacked");
}

function layOut() {
  fitTables();
  drawCharts();
}

function reveal(id) {
  for (let box = document.getElementById(id); box; box = box.parentElement) {
    if (box.matches("details")) box.open = true;
  }
}

reveal(location.hash.slice(1));
layOut();
addEventListener("resize", fitTables);
document.addEventListener("toggle", ({ target }) => target.matches("main details") && layOut(), true);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const chart of Object.values(Chart.instances)) chart.destroy();
  drawCharts();
});

// A drag that crosses the dialog's edge also ends in a click on the dialog, so both of its ends are checked.
let dragEnds = [];
document.addEventListener("pointerdown", ({ target }) => (dragEnds = [target]));
document.addEventListener("pointerup", ({ target }) => dragEnds.push(target));

document.addEventListener("click", ({ target }) => {
  // The dialog's content fills it, so only its backdrop is the dialog itself.
  if (target.matches("dialog") && dragEnds.every((end) => end === target)) return target.close();
  if (target.matches("[data-more]")) {
    for (const row of target.closest(".frame").querySelectorAll("tr")) row.hidden = false;
    target.parentElement.remove();
    return fitTables();
  }
  reveal(target.closest("a[href^='#']")?.hash.slice(1));
  const opener = target.closest("[data-opens]");
  if (!opener) return;
  const dialog = document.getElementById(opener.dataset.opens);
  for (const slot of dialog.querySelectorAll("[data-shows]:empty")) {
    slot.append(document.getElementById(slot.dataset.shows).content.cloneNode(true));
  }
  dialog.showModal();
  // The keys scroll only what has the focus.
  dialog.querySelector(".body").focus();
});
`;
