// The heading, the main figures, the suggestions and the tables.
"use strict";

function showHeader(node, { report }) {
  const name = report.job ?? "heddle run";
  const threads = sum(report.ranks.map((rank) => rank.threads));
  const gpus = sum(report.ranks.map((rank) => rank.gpus.length));
  const facts = [
    counted(report.ranks.length, "rank"), counted(threads, "thread"), gpus && counted(gpus, "GPU"),
    `tile ${report.tile}`, ...Object.entries(report.params).map((pair) => pair.join(" = ")),
    `${report.blas_kernels} BLAS kernels`, `heddle ${report.version}`,
  ];
  document.title = `${name}: heddle report`;
  node.append(
    html("h1", {}, name), html("span", { class: `status ${report.status}` }, report.status),
    html("small", {}, facts.filter(Boolean).join(" · ")));
  if (report.error) node.append(html("p", { class: "error" }, report.error));
}

function showFigures(node, { report }) {
  const { timing, time, critical_path: path, modelled_gflops_per_s: rate } = report;
  const figures = [
    [seconds(timing.run_s), `run, of ${seconds(timing.total_s)} in all`],
    [rate ? String(+rate.toPrecision(3)) : "–", "GFLOP/s, modelled flops"],
    [whole(report.launches), "launches"],
    [percent(time.compute_s / sum(Object.values(time))), "of the time computing"],
    [seconds(path.length_s), `critical path, ${path.source}`],
    [bytes(greatest(report.ranks.map((rank) => rank.peak_bytes))), "peak on one rank"],
  ];
  for (const [value, name] of figures)
    node.append(html("div", { class: "figure" }, html("b", {}, value), html("small", {}, name)));
}

function showSuggestions(node, { report }) {
  node.append(report.suggestions.length
    ? html("ul", {}, report.suggestions.map((sentence) => html("li", {}, sentence)))
    : note("Nothing in this run's figures calls for a change."));
}

function showOps(node, { report, kernels, opColours }, key) {
  node.append(table([...report.ops].sort((a, b) => b[key] - a[key]).slice(0, 10), {
    op: (row) => [swatch(opColours[kernels.ops.indexOf(row.op)]), row.op],
    device: (row) => row.device.toUpperCase(),
    launches: (row) => whole(row.launches),
    failures: (row) => html("span", { class: row.failures ? "error" : "" }, whole(row.failures)),
    mean: (row) => seconds(row.mean_s),
    longest: (row) => seconds(row.longest_s),
    total: (row) => seconds(row.busy_s),
  }));
}

function showRanks(node, { report }) {
  const busy = sum(report.ranks.map((rank) => rank.busy_s));
  node.append(table(report.ranks, {
    rank: (rank) => `${rank.rank} on ${shorten(rank.host, 24)}`,
    threads: (rank) => rank.threads,
    GPUs: (rank) => rank.gpus.length,
    launches: (rank) => whole(rank.launches),
    share: (rank) => percent(rank.busy_s / busy),
    peak: (rank) => bytes(rank.peak_bytes),
    sent: (rank) => bytes(rank.sent_bytes),
  }));
}
