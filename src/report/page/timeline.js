// The zoomable timeline. Drawing costs a search for each pixel of the rows in sight, however many
// launches there are.
"use strict";

const GUTTER = 150, AXIS_HEIGHT = 22, SEND_HEIGHT = 4, MOST_HEIGHT = 460, SHORTEST_SPAN = 1e-7;

/** The first event of the lane that starts at `time` or later. */
function firstFrom(lane, time) {
  let low = 0;
  for (let high = lane.count; low < high; ) {
    const middle = (low + high) >>> 1;
    if (lane.start[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Adds `before`, the busy time before each event, and `failures`, which no zoom may hide. */
function indexLane(lane) {
  lane.before = new Float64Array(lane.count + 1);
  lane.failures = [];
  for (let i = 0; i < lane.count; i++) {
    lane.before[i + 1] = lane.before[i] + lane.length[i];
    if (lane.tag[i] & FAILED) lane.failures.push(i);
  }
  return lane;
}

/** The critical path, and then each rank's lanes. A core that ran nothing has a row too. */
function timelineRows({ lanes, report }) {
  const byRank = report.ranks.map(({ rank, threads }) => Array.from({ length: threads },
    (_, core) => makeLane({ rank, kind: "cpu", name: `core ${core}`, count: 0 })));
  for (const lane of lanes) {
    const rows = byRank[lane.rank];
    const empty = lane.kind === "cpu" ? rows.findIndex((row) => row.name === lane.name) : -1;
    rows[empty < 0 ? rows.length : empty] = lane;
  }
  return [criticalLane(lanes), ...byRank.flat()].map(indexLane);
}

class Timeline {
  constructor(node, run) {
    this.run = run;
    this.end = run.report.timing.run_s;
    this.from = 0;
    this.span = this.end;
    this.rows = timelineRows(run);
    const rowHeight = this.rows.filter((row) => row.kind !== "network").length > 14 ? 14 : 28;
    this.tops = [AXIS_HEIGHT];
    this.rows.forEach((row, r) => {
      // A rank's sends are thin lines, with room for one name.
      const thin = this.rows[r + 1]?.kind === "network" ? SEND_HEIGHT : 14;
      this.tops.push(this.tops.at(-1) + (row.kind === "network" ? thin : rowHeight));
    });
    this.height = Math.min(this.tops.at(-1), MOST_HEIGHT);
    this.canvas = html("canvas", { style: `height:${this.height}px`, tabindex: 0 });
    this.scroller = html("div", { class: "scroll" },
                         html("div", { style: `height:${this.tops.at(-1)}px` }, this.canvas));
    this.range = html("small", { id: "range" });
    this.onlyPath = html("input", { type: "checkbox" });
    node.append(this.controls(), this.scroller);
    this.listen();
    this.draw();
  }

  controls() {
    const button = (name, action) => Object.assign(html("button", {}, name), { onclick: action });
    return html("div", { class: "controls" },
      button("+", () => this.zoom(0.5, 0.5)), button("−", () => this.zoom(2, 0.5)),
      button("all", () => this.view(0, this.end)),
      html("label", {}, this.onlyPath, " dim all but the critical path"), this.range,
      note("Wheel or + − to zoom, drag or ← → to move"));
  }

  get width() {
    return this.canvas.clientWidth - GUTTER;
  }

  /** Where the pointer is, between 0 and 1. */
  placeOf(event) {
    return (event.clientX - this.canvas.getBoundingClientRect().left - GUTTER) / this.width;
  }

  listen() {
    const { canvas } = this;
    canvas.addEventListener("wheel", (event) => {
      if (this.placeOf(event) < 0) return; // over the names, it scrolls
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / this.width);
      else this.zoom(2 ** (event.deltaY / (event.deltaMode ? 8 : 240)), this.placeOf(event));
    }, { passive: false });
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => event.buttons && this.pan(-event.movementX / this.width);
    canvas.onkeydown = ({ key }) => {
      if ("+=-".includes(key)) this.zoom(key === "-" ? 2 : 0.5, 0.5);
      if (key === "ArrowLeft" || key === "ArrowRight") this.pan(key === "ArrowLeft" ? -0.2 : 0.2);
    };
    explain(canvas, (event) => this.describe(event));
    this.scroller.onscroll = this.onlyPath.onchange = () => this.draw();
    addEventListener("resize", () => this.draw());
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.draw();
  }

  pan(widths) {
    this.view(this.from + widths * this.span, this.span);
  }

  zoom(factor, place) {
    const span = Math.min(Math.max(this.span * factor, SHORTEST_SPAN), this.end);
    this.view(this.from + place * (this.span - span), span);
  }

  view(from, span) {
    this.from = Math.max(0, Math.min(from, this.end - span));
    this.span = span;
    this.draw();
  }

  describe(event) {
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    const row = this.rows[this.tops.findIndex((top) => top > y + this.scroller.scrollTop) - 1];
    if (!row || y < AXIS_HEIGHT || this.placeOf(event) < 0) return null;
    const time = this.from + this.placeOf(event) * this.span;
    const slack = this.span / this.width;
    const i = firstFrom(row, time + slack) - 1;
    if (i < 0 || row.start[i] + row.length[i] < time - 2 * slack) return null;
    const subject = row.tag[i] >>> FLAG_BITS;
    const when = `${seconds(row.length[i])}, from ${seconds(row.start[i], 6)}`;
    if (row.kind === "network") return [`${bytes(row.extra[i])} to rank ${subject}`, when];
    const { kernels } = this.run;
    return [
      `${kernels.name(subject)} (${kernels.opName(subject)})`, when,
      row.extra[i] && `predicted ${seconds(row.extra[i])}`,
      row.tag[i] & PLUMBING && "moves or orders data",
      row.tag[i] & CRITICAL && "on the critical path", row.tag[i] & FAILED && "failed",
    ];
  }

  draw() {
    const { canvas } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    const pen = (this.pen = canvas.getContext("2d"));
    this.theme = Object.fromEntries(
      ["card", "ink", "soft", "line", "bad", "critical"].map((name) => [name, themeColour(name)]));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const step = roundStep(this.span, Math.max(this.width / 100, 1));
    const ticks = multiples(step, this.from, this.from + this.span);
    const digits = Math.min(Math.ceil(Math.log10((this.from + this.span) / step)) + 1, 15);
    for (const tick of ticks) this.box(this.theme.line, this.x(tick), 0, 1, this.height);
    this.rows.forEach((row, r) => {
      const top = this.tops[r] - this.scroller.scrollTop;
      const height = this.tops[r + 1] - this.tops[r];
      if (top + height < AXIS_HEIGHT || top > this.height) return;
      this.drawName(row, this.rows[r - 1], top, height, top <= AXIS_HEIGHT);
      this.drawRow(row, top + 2, row.kind === "network" ? SEND_HEIGHT - 1 : height - 3);
    });
    this.box(this.theme.card, 0, 0, canvas.clientWidth, AXIS_HEIGHT);
    for (const tick of ticks) {
      const label = seconds(tick, digits);
      if (this.x(tick) + pen.measureText(label).width < canvas.clientWidth)
        this.text(this.theme.soft, label, this.x(tick), 10);
    }
    this.range.textContent = `showing ${seconds(this.span)}`;
  }

  x(time) {
    return GUTTER + Math.min(Math.max((time - this.from) / this.span, 0), 1) * this.width;
  }

  box(colour, x, y, width, height, opacity = 1) {
    this.pen.globalAlpha = opacity;
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  text(colour, text, x, y) {
    this.pen.fillStyle = colour;
    this.pen.fillText(text, x, y);
  }

  drawName(row, above, top, height, isFirstInSight) {
    const { ink, soft, line } = this.theme;
    const middle = top + height / 2 + 1;
    if (row.kind === "path") return this.text(ink, row.name, 0, middle);
    if (row.rank !== above.rank) this.box(line, 0, top, GUTTER + this.width, 1);
    if (row.rank !== above.rank || isFirstInSight) this.text(ink, `rank ${row.rank}`, 0, middle);
    if (row.kind !== "network") this.text(soft, row.name, 54, middle);
    else if (above.kind !== "network") this.text(soft, "sends", 54, top + 7);
  }

  colour(row, i) {
    const { kernels, opColours } = this.run;
    return row.kind === "network" ? this.theme.soft : opColours[kernels.op[row.tag[i] >>> FLAG_BITS]];
  }

  /** Events that share a pixel become one stroke, as strong as they are busy. */
  drawRow(row, top, height) {
    const pixel = this.span / this.width;
    const to = this.from + this.span;
    for (let i = Math.max(firstFrom(row, this.from) - 1, 0); i < row.count && row.start[i] < to; ) {
      const start = row.start[i];
      const isDim = this.onlyPath.checked && !(row.tag[i] & CRITICAL);
      const strength = isDim ? 0.15 : row.tag[i] & PLUMBING ? 0.55 : 1;
      let next = i + 1;
      if (start + row.length[i] < this.from) {
        // It ends before the view.
      } else if (row.length[i] >= pixel) {
        this.drawEvent(row, i, top, height, strength);
      } else {
        const column = Math.floor((start - this.from) / pixel);
        next = Math.max(firstFrom(row, this.from + (column + 1) * pixel), next);
        if (row.length[next - 1] >= pixel) next--;
        const busy = Math.min((row.before[next] - row.before[i]) / pixel, 1);
        this.box(this.colour(row, (i + next - 1) >>> 1), GUTTER + Math.max(column, 0), top, 1, height,
                 strength * (0.3 + 0.7 * busy));
      }
      i = next;
    }
    for (const i of row.failures)
      if (row.start[i] < to && row.start[i] + row.length[i] > this.from) {
        const left = this.x(row.start[i]);
        this.box(this.theme.bad, left - 1, top, this.x(row.start[i] + row.length[i]) - left + 2, height);
      }
  }

  drawEvent(row, i, top, height, strength) {
    const left = this.x(row.start[i]);
    const full = this.x(row.start[i] + row.length[i]) - left;
    const width = full > 3 ? full - 0.7 : full;
    this.box(this.colour(row, i), left, top, width, height, strength);
    if (row.tag[i] & CRITICAL && row.kind !== "path")
      this.box(this.theme.critical, left, top + height - 3, width, 3);
    if (width < 24 || row.kind === "network") return;
    const name = shorten(this.run.kernels.name(row.tag[i] >>> FLAG_BITS), Math.floor(width / 8));
    this.text("#fff", name, left + 4, top + height / 2);
  }
}

function showTimeline(node, run) {
  if (!run.lanes.length) return node.append(note("Nothing ran."));
  new Timeline(node, run);
  node.append(legend([
    ...run.opLegend, ["var(--critical)", "underlined: critical path"],
    ...(run.report.ranks.length > 1 ? [["var(--soft)", "transfer"]] : []),
    ...(run.report.status === "ok" ? [] : [["var(--bad)", "failed"]]),
  ]));
  if (run.dropped) node.append(note(`The last ${whole(run.dropped)} events were not kept.`));
}
