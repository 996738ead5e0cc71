// Building blocks and formats. Strings only ever become text nodes, so users' names stay text.
"use strict";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child !== null) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const note = (text) => html("p", { class: "note" }, text);
const swatch = (colour) => html("i", { class: "swatch", style: `background:${colour}` });
const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** `entries` are [colour, name]. */
const legend = (entries) =>
  html("div", { class: "legend" }, entries.map(([c, name]) => html("span", {}, swatch(c), name)));

/** `columns` maps each heading to a function that gives a row's cell. */
function table(rows, columns) {
  const head = html("tr", {}, Object.keys(columns).map((name) => html("th", {}, name)));
  const body = rows.map((row) =>
    html("tr", {}, Object.values(columns).map((cell) => html("td", {}, cell(row)))));
  return html("div", { class: "scroll" }, html("table", {}, head, body));
}

/** Shows the lines that `describe` gives for the pointer's event, if any. */
function explain(node, describe) {
  const tooltip = document.getElementById("tooltip");
  node.addEventListener("pointerleave", () => (tooltip.hidden = true));
  node.addEventListener("pointermove", (event) => {
    const lines = describe(event);
    tooltip.hidden = !lines;
    if (!lines) return;
    tooltip.textContent = lines.filter(Boolean).join("\n");
    tooltip.style.left = `${Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20)}px`;
    tooltip.style.top = `${Math.min(event.clientY + 14, innerHeight - tooltip.offsetHeight)}px`;
  });
  return node;
}

const PALETTE = ["#3b74d1", "#ee8a35", "#2fa37c", "#9166cc", "#d9669f", "#2aa7c4", "#b59a1e",
                 "#7d9b3a", "#a9714b", "#5d64b0"];
const colourOf = (index) => PALETTE[index % PALETTE.length];

function scaled(value, base, units, digits) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= base;
  return `${value >= 1000 ? Math.round(value) : +value.toPrecision(digits)} ${units[unit]}`.trim();
}

const seconds = (s, digits = 3) => (s ? scaled(s * 1e9, 1e3, ["ns", "µs", "ms", "s"], digits) : "0");
const bytes = (count) => scaled(count, 1024, ["B", "KiB", "MiB", "GiB", "TiB"], 3);
const brief = (count) => scaled(count, 1e3, ["", "k", "M", "G", "T"], 3);
const whole = (count) => count.toLocaleString("en");
const counted = (count, noun, ending = "s") => `${whole(count)} ${noun}${count === 1 ? "" : ending}`;
const percent = (share) => (Number.isFinite(share) ? `${Math.round(100 * share)}%` : "–");
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const greatest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
