/** Runs in the page. It is text so that the build needs no bundler and copies no assets. */
export const SCRIPT = `
function drawCharts() {
  const style = getComputedStyle(document.documentElement);
  const colour = (name) => style.getPropertyValue(name).trim();
  const resolve = (key, value) =>
    /color$/i.test(key) ? (Array.isArray(value) ? value.map((item) => resolve(key, item)) : colour(value) || value) : value;
  Object.assign(Chart.defaults, { color: colour("--muted"), animation: false, maintainAspectRatio: false, locale: "en-US" });
  Chart.defaults.scale.grid.color = colour("--line");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const canvas of document.querySelectorAll("canvas[data-chart]")) {
    Chart.getChart(canvas)?.destroy();
    new Chart(canvas, JSON.parse(canvas.dataset.chart, resolve));
  }
}
drawCharts();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (!opener) return;
  const dialog = document.getElementById(opener.dataset.opens);
  for (const slot of dialog.querySelectorAll("[data-shows]:empty")) {
    slot.append(document.getElementById(slot.dataset.shows).content.cloneNode(true));
  }
  dialog.showModal();
});
`;
