// Each node's crossover curves, and each GPU kernel's warps and occupancy.
"use strict";

const PROBES = { gemm: "edge", potrf: "edge", xtwx: "rows", elementwise: "elements", reduction: "elements" };

/** One launch's time by size, on a core and on each GPU. A dashed line marks each crossover. */
function crossoverChart({ cpu, gpus }, probe, dtype) {
  const curves = [cpu, ...gpus].map((device) => device[probe][dtype].map((s) => [s.size, s.seconds]));
  const points = curves.flat();
  if (!points.length) return null;
  const range = (i) => [Math.min, Math.max].map((pick) => pick(...points.map((point) => point[i])));
  const chart = plot(logAxis(...range(0), brief), logAxis(...range(1), seconds), 300, 160);
  curves.forEach((curve, device) => {
    chart.line(curve, colourOf(device));
    for (const [size, time] of curve) chart.dot(size, time, colourOf(device));
  });
  const verdicts = gpus.map((gpu, index) => {
    const found = gpu.crossovers.find((entry) => entry.op === probe && entry.dtype === dtype);
    if (found?.source !== "measured") return `GPU ${index} won no size.`;
    const size = found.rows ?? found.elements;
    chart.line(range(1).map((time) => [size, time]), colourOf(index + 1), true);
    return `GPU ${index} wins from ${brief(size)}.`;
  });
  return html("div", {}, html("h3", {}, probe, html("small", {}, ` by ${PROBES[probe]}`)),
              chart.node, note(verdicts.join(" ")));
}

function showCrossover(node, { report }) {
  const ranks = report.ranks.filter((rank) => rank.calibration);
  if (!ranks.length) return node.append(note("No rank has a calibration: see heddle calibrate."));
  const choice = (name, options) =>
    html("select", { "aria-label": name }, options.map((text) => html("option", {}, text)));
  const rank = choice("rank", ranks.map((each) => `rank ${each.rank} on ${each.host}`));
  const dtype = choice("dtype", ["f64", "f32"]);
  const body = html("div", {});
  const draw = () => {
    const { calibration } = ranks[rank.selectedIndex];
    const devices = ["one core", ...calibration.gpus.map((_, index) => `GPU ${index}`)];
    body.replaceChildren(
      html("div", { class: "gallery" },
           Object.keys(PROBES).map((probe) => crossoverChart(calibration, probe, dtype.value))),
      legend(devices.map((name, device) => [colourOf(device), name])),
      note(devices.length > 1
        ? "A GPU's curve is without copies and latency. Its crossover counts them."
        : "This rank has no GPU, and so no crossover."));
  };
  rank.onchange = dtype.onchange = draw;
  node.append(html("div", { class: "controls" }, rank, dtype), body);
  draw();
}

function showOccupancy(node, { report }) {
  const kernels = report.kernels.filter((kernel) => kernel.occupancy);
  if (!kernels.length) return node.append(note("No kernel ran on a GPU."));
  node.append(table(kernels, {
    kernel: (kernel) => `${shorten(kernel.id ?? "", 40)} (${kernel.op})`,
    "GPU launches": (kernel) => whole(kernel.gpu_launches),
    warps: ({ occupancy }) => whole(occupancy.warps),
    active: ({ occupancy }) => whole(occupancy.active_warps),
    "waiting for an SM": ({ occupancy }) => whole(occupancy.stalled_warps),
    "warp utilisation": ({ occupancy }) => percent(occupancy.warp_utilization),
    occupancy: ({ occupancy }) => percent(occupancy.occupancy),
    source: ({ occupancy }) => occupancy.source,
  }));
}
