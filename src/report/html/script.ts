/** Runs in the page. It is text so that the build needs no bundler and copies no assets. */
export const SCRIPT = `
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

// Writes each point's tag at the nearest place where it covers no point and no other tag.
const tags = {
  id: "tags",
  afterDatasetsDraw(chart) {
    const { ctx } = chart;
    const tagged = chart.data.datasets.flatMap(({ data }, set) =>
      data.flatMap((datum, index) => (datum?.tag ? [{ text: datum.tag, point: chart.getDatasetMeta(set).data[index] }] : [])),
    );
    const taken = tagged.map(({ point: { x, y } }) => ({ x: x - 6, y: y - 6, width: 12, height: 12 }));
    const overlaps = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
    const inside = (box) => box.x >= chart.chartArea.left && box.x + box.width <= chart.width && box.y >= 0 && box.y + box.height <= chart.chartArea.bottom;
    ctx.save();
    Object.assign(ctx, { font: "600 12px " + Chart.defaults.font.family, textBaseline: "top", fillStyle: colour("--text"), strokeStyle: colour("--line") });
    chart.tags = tagged.flatMap(({ text, point }) => {
      const width = ctx.measureText(text).width + 4;
      const box = Array.from({ length: 96 }, (_, step) => {
        const [reach, angle] = [12 + 14 * Math.floor(step / 8), [-1, -3, 1, 3, 0, 4, -2, 2][step % 8] * (Math.PI / 4)];
        const [x, y] = [point.x + Math.cos(angle) * (reach + width / 2), point.y + Math.sin(angle) * (reach + 7)];
        return { x: x - width / 2, y: y - 7, width, height: 14, far: reach > 12 };
      }).find((place) => inside(place) && !taken.some((other) => overlaps(place, other)));
      if (!box) return [];
      taken.push(box);
      if (box.far) ctx.stroke(new Path2D(["M", point.x, point.y, "L", box.x + width / 2, box.y + 7].join(" ")));
      ctx.clearRect(box.x, box.y, box.width, box.height);
      ctx.fillText(text, box.x + 2, box.y + 1);
      return [box];
    });
    ctx.restore();
  },
};

function drawCharts() {
  const resolve = (key, value) => (/color$/i.test(key) && String(value).startsWith("--") ? colour(value) : value);
  Object.assign(Chart.defaults, { color: colour("--muted"), animation: false, maintainAspectRatio: false, locale: "en-US" });
  Chart.defaults.plugins.legend.display = false;
  Chart.defaults.scale.grid.color = colour("--line");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const canvas of document.querySelectorAll("canvas[data-chart]")) {
    if (Chart.getChart(canvas) || canvas.closest("details:not([open])")) continue;
    new Chart(canvas, { ...JSON.parse(canvas.dataset.chart, resolve), plugins: [tags] });
  }
}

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
  const target = document.getElementById(id);
  if (target?.matches("details")) target.open = true;
}

reveal(location.hash.slice(1));
layOut();
addEventListener("resize", fitTables);
document.addEventListener("toggle", ({ target }) => target.matches("main details") && layOut(), true);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const chart of Object.values(Chart.instances)) chart.destroy();
  drawCharts();
});

document.addEventListener("click", ({ target }) => {
  // The dialog's content fills it, so only its backdrop is the dialog itself.
  if (target.matches("dialog")) return target.close();
  reveal(target.closest("a[href^='#']")?.hash.slice(1));
  const opener = target.closest("[data-opens]");
  if (!opener) return;
  const dialog = document.getElementById(opener.dataset.opens);
  for (const slot of dialog.querySelectorAll("[data-shows]:empty")) {
    slot.append(document.getElementById(slot.dataset.shows).content.cloneNode(true));
  }
  dialog.showModal();
});
`;
