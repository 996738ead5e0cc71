// Where the time went, memory over time, and predicted against measured times.
"use strict";

const TIME_PARTS = [
  ["compute_s", "var(--compute)", "compute"], ["data_wait_s", "var(--data)", "waiting for data"],
  ["scheduling_s", "var(--scheduling)", "scheduling"], ["idle_s", "var(--idle)", "idle"],
];
const MOST_DOTS = 3000;

function timeBar(time) {
  const total = sum(Object.values(time)) || 1;
  return html("div", { class: "bar" }, TIME_PARTS.map(([key, colour, name]) => {
    const share = time[key] / total;
    const style = `width:${100 * share}%;background:${colour}`;
    return explain(html("span", { class: key, style }, share > 0.07 ? percent(share) : ""),
                   () => [`${name}: ${seconds(time[key])} (${percent(share)})`]);
  }));
}

function showTime(node, { report }) {
  const rows = report.ranks.map((rank) => [`rank ${rank.rank}`, rank.time]);
  if (rows.length > 1) rows.unshift(["all", report.time]);
  node.append(
    html("div", { class: "split scroll" },
         rows.flatMap(([name, time]) => [html("small", {}, name), timeBar(time)])),
    legend(TIME_PARTS.map(([key, colour, name]) => [colour, `${name} ${seconds(report.time[key])}`])));
}

function showMemory(node, { report }) {
  const peak = greatest(report.ranks.map((rank) => rank.peak_bytes));
  if (!peak) return node.append(note("No tile was large enough to need memory of its own."));
  const budget = Math.min(...report.ranks.map((rank) => rank.memory_bytes));
  const most = 1.08 * (budget < 2 * peak ? Math.max(budget, peak) : peak);
  const end = report.timing.run_s;
  const chart = plot(linearAxis(end, seconds),
                     linearAxis(most, bytes, 2 ** Math.ceil(Math.log2(most / 5))), 600, 150);
  if (budget < most) chart.line([[0, budget], [end, budget]], "var(--bad)", true);
  for (const { rank, memory_over_time: steps, peak_bytes: own } of report.ranks) {
    const points = steps.flatMap((used, i) => [i, i + 1].map((at) => [at * end / steps.length, used]));
    explain(chart.line(points, colourOf(rank)), () => [`rank ${rank}: peak ${bytes(own)}`]);
  }
  const names = report.ranks.slice(0, PALETTE.length).map(({ rank }) => [colourOf(rank), `rank ${rank}`]);
  const limit = [budget < most ? "var(--bad)" : "none", `budget ${bytes(budget)}`];
  node.append(chart.node, legend([...names, limit]));
}

/** Every launch of a small run. Of a large one, a few hundred for each op, evenly spread. */
function sampleLaunches({ lanes, kernels }) {
  const counts = kernels.ops.map(() => 0);
  const seen = kernels.ops.map(() => 0);
  const samples = [];
  const isTimed = (lane, i) => lane.extra[i] > 0 && lane.length[i] > 0 && !(lane.tag[i] & PLUMBING);
  forEachLaunch(lanes, (lane, i, k) => (counts[kernels.op[k]] += isTimed(lane, i)));
  const quota = MOST_DOTS / counts.filter(Boolean).length;
  forEachLaunch(lanes, (lane, i, k) => {
    const op = kernels.op[k];
    if (isTimed(lane, i) && seen[op]++ % Math.ceil(counts[op] / quota) === 0)
      samples.push({ predicted: lane.extra[i], measured: lane.length[i], op });
  });
  return samples;
}

function showPredictions(node, run) {
  const samples = sampleLaunches(run);
  if (!samples.length) return node.append(note("No launch of this run had a prediction."));
  const times = samples.flatMap(({ predicted, measured }) => [predicted, measured]);
  const least = Math.min(...times), most = greatest(times);
  const axis = logAxis(least, most, seconds);
  const chart = plot(axis, axis, 600, 240);
  for (const { predicted, measured, op } of samples) chart.dot(predicted, measured, run.opColours[op]);
  chart.line([[least, least], [most, most]], "var(--ink)", true);
  node.append(chart.node, legend(run.opLegend), note(
    `Predicted across, measured up: launches above the line took longer than planned. ` +
    `Accuracy ${percent(run.report.prediction_accuracy)}.`));
}
