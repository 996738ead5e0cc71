// The DAG, from left to right. In a large one, the kernels of one op at like depths become one box.
"use strict";

const MOST_BOXES = 150, MOST_COLUMNS = 9;
const BOX = { width: 124, height: 38, across: 164, down: 48, waypoint: 9 };

/** Gives the boxes, and the box of each kernel. Constants have none. */
function groupKernels(kernels) {
  const isShown = (k) => kernels.ids[k] || kernels.opName(k) !== "constant";
  const isGrouped = kernels.count > MOST_BOXES;
  const band = isGrouped ? Math.ceil((greatest(kernels.depth) + 1) / MOST_COLUMNS) : 1;
  const boxes = new Map();
  const boxOf = new Array(kernels.count);
  for (let k = 0; k < kernels.count; k++) {
    if (!isShown(k)) continue;
    const column = Math.floor(kernels.depth[k] / band);
    const key = isGrouped ? column * kernels.ops.length + kernels.op[k] : k;
    if (!boxes.has(key))
      boxes.set(key, { first: k, column, count: 0, busy: 0, launches: 0, critical: 0,
                       outcomes: [0, 0, 0], inputs: new Set() });
    const box = (boxOf[k] = boxes.get(key));
    box.count++;
    box.busy += kernels.busy[k];
    box.launches += kernels.launches[k];
    box.critical |= kernels.critical[k];
    box.outcomes[kernels.outcome[k]]++;
  }
  for (let e = 0; e < kernels.edges.length; e += 2) {
    const from = boxOf[kernels.edges[e]], to = boxOf[kernels.edges[e + 1]];
    if (from && to && from !== to) to.inputs.add(from);
  }
  return { boxes: [...boxes.values()], isGrouped };
}

/** Gives the columns. An edge that skips some passes a waypoint in each, so no box hides it. */
function arrange(boxes) {
  const sparse = [];
  for (const box of boxes) (sparse[box.column] ??= []).push(box);
  const columns = sparse.filter(Boolean);
  columns.forEach((column, c) => column.forEach((box) => (box.column = c)));
  const reach = (from, column, critical) => {
    for (; from.column < column; from = from.onward) {
      if (!from.onward) {
        from.onward = { isWaypoint: true, column: from.column + 1, inputs: new Set([from]) };
        columns[from.column + 1].push(from.onward);
      }
      from.onward.critical |= critical;
    }
    return from;
  };
  for (const box of boxes)
    box.inputs = new Set([...box.inputs].map((from) =>
      reach(from, box.column - 1, from.critical && box.critical)));
  return columns;
}

/** Each column is ordered by where its inputs lie, so that few edges cross. `y` is the middle. */
function layOut(columns) {
  const room = (box) => (box.isWaypoint ? BOX.waypoint : BOX.down);
  const height = greatest(columns.map((column) => sum(column.map(room))));
  const pull = (box) => sum([...box.inputs].map((from) => from.y ?? 0)) / box.inputs.size || 0;
  columns.forEach((column, c) => {
    let top = (height - sum(column.map(room))) / 2;
    for (const box of column) box.pull = pull(box);
    for (const box of column.sort((a, b) => a.pull - b.pull)) {
      box.x = 2 + c * BOX.across;
      box.y = top + room(box) / 2;
      top += room(box);
    }
  });
  return { width: (columns.length - 1) * BOX.across + BOX.width + 4, height };
}

function drawEdge(from, to) {
  const start = from.x + BOX.width, bend = (BOX.across - BOX.width) / 2;
  return svg("path", {
    class: from.critical && to.critical ? "critical" : "",
    d: `M${start},${from.y} C${start + bend},${from.y} ${to.x - bend},${to.y} ${to.x},${to.y}` +
       (to.isWaypoint ? `h${BOX.width}` : ""),
  });
}

function drawBox(box, { kernels, opColours }, details) {
  const k = box.first;
  const name = box.count > 1 ? counted(box.count, "kernel") : kernels.name(k);
  const fusedInto = box.count === 1 && details.get(kernels.ids[k])?.fused_into;
  const outcome = OUTCOMES.find((word, i) => word && box.outcomes[i]);
  const state = outcome ?? (fusedInto ? "fused" : box.busy ? seconds(box.busy) : "");
  const colour = opColours[kernels.op[k]];
  const shape = { width: BOX.width, height: BOX.height, rx: 6 };
  const node = svg("g", { transform: `translate(${box.x},${box.y - BOX.height / 2})` },
    svg("rect", { ...shape, style: "fill:var(--card);fill-opacity:1" }),
    svg("rect", { ...shape, class: outcome ?? (box.critical ? "critical" : ""), fill: colour, stroke: colour }),
    svg("text", { class: "name", x: 8, y: 16 }, shorten(name, 14)),
    svg("text", { x: 8, y: 31 }, `${shorten(kernels.opName(k), 17 - state.length)} ${state}`));
  return explain(node, () => [
    `${name} (${kernels.opName(k)})`,
    fusedInto ? `fused into ${fusedInto}` : `${counted(box.launches, "launch", "es")}, ${seconds(box.busy)}`,
    ...OUTCOMES.map((word, i) => word && box.outcomes[i] && `${whole(box.outcomes[i])} ${word}`),
    box.critical && "on the critical path",
  ]);
}

function showDag(node, run) {
  const { boxes, isGrouped } = groupKernels(run.kernels);
  if (!boxes.length) return node.append(note("The job has no kernels."));
  const columns = arrange(boxes);
  const { width, height } = layOut(columns);
  const details = new Map(run.report.kernels.map((kernel) => [kernel.id, kernel]));
  const style = `width:100%;max-width:${width}px;min-width:${0.7 * width}px`;
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}`, style },
    columns.flat().flatMap((to) => [...to.inputs].map((from) => drawEdge(from, to))),
    boxes.map((box) => drawBox(box, run, details)));
  node.append(html("div", { class: "scroll" }, picture), note(
    "Heavy outlines mark kernels with launches on the critical path. Times are summed over launches." +
    (isGrouped ? ` The ${whole(run.kernels.count)} kernels are grouped by op and depth.` : "")));
}
