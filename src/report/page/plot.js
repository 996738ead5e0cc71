// Axes, and a frame to draw series in.
"use strict";

/** A step of 1, 2 or 5 times a power of ten, which cuts `span` into at most `count` parts. */
function roundStep(span, count) {
  const power = 10 ** Math.floor(Math.log10(span / count));
  return power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= count);
}

function multiples(step, from, to) {
  const ticks = [];
  for (let i = Math.ceil(from / step); i * step <= to && ticks.length < 100; i++)
    ticks.push(i * step);
  return ticks;
}

/** An axis has ticks, a format, and a function from a value to its place between 0 and 1. */
const linearAxis = (most, format, step = roundStep(most, 6)) =>
  ({ format, ticks: multiples(step, 0, most), place: (value) => value / most });

function logAxis(least, most, format) {
  const low = Math.floor(Math.log10(least));
  const high = Math.max(Math.ceil(Math.log10(most)), low + 1);
  const ticks = multiples(Math.ceil((high - low) / 6), low, high).map((power) => 10 ** power);
  return { format, ticks, place: (value) => (Math.log10(value) - low) / (high - low) };
}

function plot(xAxis, yAxis, width, height) {
  const left = 58, right = width - 24, top = 8, bottom = height - 22;
  const x = (value) => left + (right - left) * xAxis.place(value);
  const y = (value) => bottom - (bottom - top) * yAxis.place(value);
  const node = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img" });
  for (const tick of xAxis.ticks)
    node.append(
      svg("line", { class: "grid", x1: x(tick), x2: x(tick), y1: top, y2: bottom }),
      svg("text", { x: x(tick), y: height - 6, "text-anchor": "middle" }, xAxis.format(tick)));
  for (const tick of yAxis.ticks)
    node.append(
      svg("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, yAxis.format(tick)));
  const add = (tag, attributes) => node.appendChild(svg(tag, attributes));
  return {
    node,
    line: (points, colour, dashed = false) => add("polyline", {
      points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" "), fill: "none",
      style: `stroke:${colour}`, "stroke-width": dashed ? 1 : 2, "stroke-dasharray": dashed ? 4 : 0,
    }),
    dot: (a, b, colour) => add("circle", { cx: x(a), cy: y(b), r: 2.5, fill: colour, opacity: 0.55 }),
  };
}
