// Each node's crossover curves, and each GPU kernel's warps and occupancy.
"use strict";

function showCrossover(node) {
  node.append(note("No rank was calibrated."));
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
