/** The part of the page's script that draws charts. */
export const CHART_SCRIPT = `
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

// Finds the marks under the pointer. Away from them, a timeline gives the parts of the nearest turn.
Chart.Interaction.modes.marks = (chart, event) => {
  const marks = chart.data.datasets.flatMap(({ data }, datasetIndex) =>
    data.flatMap(({ tip }, index) => {
      const element = chart.getDatasetMeta(datasetIndex).data[index];
      return tip ? { element, datasetIndex, index, distance: Math.hypot(element.x - event.x, element.y - event.y) } : [];
    }),
  );
  const reach = marks.reduce((least, { distance }) => Math.min(least, distance + 3), 16);
  const near = marks.filter(({ distance }) => distance <= reach).sort((a, b) => a.distance - b.distance);
  if (near.length > 0 || !chart.options.scales.y.stacked) return near.slice(0, 4);
  const turn = Chart.Interaction.modes.nearest(chart, event, { axis: "x", intersect: false });
  return turn.filter(({ datasetIndex }) => chart.data.datasets[datasetIndex].fill);
};

// The tip is an element of the page, since one on the canvas cannot wrap and is cut at the edge.
function showTip({ chart, tooltip: { opacity, dataPoints, caretX, caretY } }) {
  const box = chart.canvas.nextElementSibling;
  box.hidden = !opacity;
  if (box.hidden) return;
  const parts = () => dataPoints.map(({ dataset, raw }) => dataset.label + ": " + raw.y.toLocaleString("en-US") + " tokens");
  const tips = dataPoints[0].raw.tip ? dataPoints.map(({ raw }) => raw.tip) : [["Turn " + dataPoints[0].raw.x, ...parts()]];
  const line = (text, index) => Object.assign(document.createElement(index === 0 ? "b" : "div"), { textContent: text });
  box.replaceChildren(...tips.flatMap((tip) => tip.map(line)));
  box.style.left = Math.max(0, Math.min(caretX - box.offsetWidth / 2, chart.width - box.offsetWidth)) + "px";
  box.style.top = (caretY > box.offsetHeight + 12 ? caretY - box.offsetHeight - 12 : caretY + 12) + "px";
}

// Points that lack a figure stand on a line of their own, past the end of the axis, so that none reads as zero.
function withLane({ lane, ...scale }) {
  if (!lane) return scale;
  return {
    ...scale,
    ticks: { ...scale.ticks, autoSkip: false },
    afterBuildTicks(axis) {
      const onAxis = axis.ticks.filter(({ value }) => value >= 0 && value <= lane.axisEnd);
      axis.ticks = [...onAxis, { value: lane.at }].sort((a, b) => a.value - b.value);
    },
    afterTickToLabelConversion(axis) {
      axis.ticks.find(({ value }) => value === lane.at).label = lane.label;
    },
  };
}

function drawCharts() {
  const resolve = (key, value) => (/color$/i.test(key) && String(value).startsWith("--") ? colour(value) : value);
  Object.assign(Chart.defaults, { color: colour("--muted"), animation: false, maintainAspectRatio: false, locale: "en-US" });
  Chart.defaults.plugins.legend.display = false;
  Object.assign(Chart.defaults.plugins.tooltip, { enabled: false, external: showTip });
  Chart.defaults.scale.grid.color = colour("--line");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const canvas of document.querySelectorAll("canvas[data-chart]")) {
    if (Chart.getChart(canvas) || canvas.closest("details:not([open])")) continue;
    const { options, ...config } = JSON.parse(canvas.dataset.chart, resolve);
    const scales = { x: withLane(options.scales.x), y: withLane(options.scales.y) };
    new Chart(canvas, { ...config, options: { ...options, scales, interaction: { mode: "marks" } }, plugins: [tags] });
  }
}
`;
