// Reads the blocks that page.c writes. Launches and kernels go into typed arrays.
"use strict";

const FAILED = 1, CRITICAL = 2, PLUMBING = 4, FLAG_BITS = 3;
const OUTCOMES = ["", "failed", "skipped"];

function takeBlock(name) {
  const block = document.getElementById(`${name}-data`);
  block.remove();
  return block.textContent;
}

/** Gives a function that reads the next number; see packing.h. */
function unpacker(name) {
  const packed = atob(takeBlock(name));
  let at = 0;
  return () => {
    let number = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = packed.charCodeAt(at++);
      number += (byte & 127) * scale;
      if (!(byte & 128)) return number;
    }
  };
}

function readKernels(ids, ops) {
  const next = unpacker("graph");
  const count = ids.length;
  const kernels = {
    count, ids, ops, edges: [], // each edge is two items: from and to
    op: new Uint16Array(count), outcome: new Uint8Array(count), depth: new Uint32Array(count),
    busy: new Float64Array(count), launches: new Uint32Array(count), critical: new Uint8Array(count),
    opName: (k) => ops[kernels.op[k]],
    name: (k) => ids[k] || kernels.opName(k),
  };
  for (let i = 0; i < count; i++) {
    const k = next();
    kernels.op[k] = next();
    kernels.outcome[k] = next();
    for (let left = next(); left > 0; left--) {
      const from = next();
      kernels.edges.push(from, k);
      kernels.depth[k] = Math.max(kernels.depth[k], kernels.depth[from] + 1);
    }
  }
  return kernels;
}

/** `tag` holds the kernel, or the rank sent to, and flags. `extra` is predicted time, or bytes. */
function makeLane(facts) {
  return {
    ...facts,
    start: new Float64Array(facts.count), length: new Float32Array(facts.count),
    tag: new Uint32Array(facts.count), extra: new Float32Array(facts.count),
  };
}

function readLane(facts, next) {
  const lane = makeLane(facts);
  for (let i = 0, nanoseconds = 0; i < lane.count; i++) {
    nanoseconds += next();
    lane.start[i] = nanoseconds * 1e-9;
    lane.length[i] = next() * 1e-9;
    lane.tag[i] = next();
    lane.extra[i] = next() * (lane.kind === "network" ? 1 : 1e-9);
  }
  return lane;
}

function forEachLaunch(lanes, visit) {
  for (const lane of lanes)
    for (let i = 0; lane.kind !== "network" && i < lane.count; i++)
      visit(lane, i, lane.tag[i] >>> FLAG_BITS);
}

function criticalLane(lanes) {
  const found = [];
  forEachLaunch(lanes, (lane, i) => lane.tag[i] & CRITICAL && found.push([lane, i]));
  found.sort(([a, i], [b, j]) => a.start[i] - b.start[j]);
  const path = makeLane({ kind: "path", name: "critical path", count: found.length });
  found.forEach(([lane, i], at) => {
    for (const column of ["start", "length", "tag", "extra"]) path[column][at] = lane[column][i];
  });
  return path;
}

function readRun() {
  const report = JSON.parse(takeBlock("report"));
  const names = JSON.parse(takeBlock("names"));
  const kernels = readKernels(names.ids, names.ops);
  const next = unpacker("timeline");
  const lanes = names.lanes.map((facts) => readLane(facts, next));
  const opBusy = names.ops.map(() => 0);
  forEachLaunch(lanes, (lane, i, k) => {
    opBusy[kernels.op[k]] += lane.length[i];
    kernels.busy[k] += lane.length[i];
    if (!(lane.tag[i] & PLUMBING)) kernels.launches[k]++;
    if (lane.tag[i] & CRITICAL) kernels.critical[k] = 1;
  });
  // The ops that take the most time get the colours that differ most.
  const byTime = names.ops.map((_, op) => op).sort((a, b) => opBusy[b] - opBusy[a]);
  const opColours = names.ops.map((_, op) => colourOf(byTime.indexOf(op)));
  const opLegend = byTime.filter((op) => opBusy[op] > 0).slice(0, PALETTE.length)
    .map((op) => [opColours[op], names.ops[op]]);
  return { report, kernels, lanes, opColours, opLegend, dropped: names.dropped };
}
