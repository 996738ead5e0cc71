// Checks that page.sh appends to a report. They use the page as a reader does, through its DOM.
"use strict";

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const picture = one("#timeline canvas");

function expect(holds, what) {
  if (!holds) throw new Error(what);
}

function expectText(selector, ...texts) {
  for (const text of texts)
    expect(one(selector).textContent.includes(text), `${selector} lacks ${text}`);
}

function turnWheel(deltaY) {
  const { left, width } = picture.getBoundingClientRect();
  picture.dispatchEvent(new WheelEvent("wheel", { deltaY, clientX: left + 0.6 * width }));
}

/** All that the tooltip says as the pointer sweeps the timeline. */
function sweep() {
  const { left, right, top, bottom } = picture.getBoundingClientRect();
  const said = new Set();
  for (let clientY = top; clientY < bottom; clientY += 4)
    for (let clientX = left; clientX < right; clientX += 3) {
      picture.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
      if (!one("#tooltip").hidden) said.add(one("#tooltip").textContent);
    }
  return [...said].join("\n");
}

function expectZoom() {
  const before = picture.toDataURL();
  turnWheel(-480);
  const zoomed = picture.toDataURL();
  expect(zoomed !== before, "the wheel does not zoom");
  picture.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
  expect(picture.toDataURL() !== zoomed, "the arrow does not move");
  const range = one("#range").textContent;
  all("button").at(-1).click();
  expect(one("#range").textContent !== range, "the button does not zoom out");
}

function failedRunOnTwoRanks() {
  expect(!one("img") && !one("#dag b") && !one("header b"), "a name became markup");
  expectText("h1", "\x3c!--\x3cscript>\x3c/script><img src=x onerror=alert(1)>.json");
  expectText("header", "failed", '<b>"bad"');
  expectText("#dag", "<img src=x>", "skipped");
  expect(all("#dag .name").length === 5 && all("#dag .failed").length === 1, "a wrong DAG");
  expect(all("#time .bar").length === 3 && all("#memory polyline").length === 2, "a rank is missing");
  expect(all("#predictions circle").length > 50, "no predictions");
  const cholesky = all("#most-used tr").find((row) => row.cells[0].textContent === "cholesky");
  expect(+cholesky.cells[2].textContent > 56 && +cholesky.cells[3].textContent === 1, "wrong counts");
  expectZoom();
  const said = sweep();
  expect(said.includes("KiB to rank") && said.includes("on the critical path"), "no tooltips");
}

function millionLaunches() {
  expectText("#figures", "1,000,000");
  expect(all("*").length < 5000, "the DOM grows with the launches");
  let strokes = 0;
  const { fillRect } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillRect = function (...box) {
    strokes++;
    fillRect.apply(this, box);
  };
  turnWheel(0);
  expect(strokes > 100 && strokes < 100000, `one frame takes ${strokes} strokes`);
  expectZoom();
  expect(sweep().includes("R (random)"), "no tooltips");
}

function runOnGpu() {
  expectText("#slowest", "GPU");
  expectText("#occupancy", "busy (spin)");
  expectText("#crossover", "gemm", "one core", "GPU 0");
  expect(all("#crossover circle").length >= 2, "no crossover curves");
}

function conclude(check) {
  let verdict = "passed";
  try {
    expect(!one("[src], [href]"), "the page refers to another file");
    expect(!/NaN|undefined|Infinity/.test(one("main").innerHTML), "a figure is missing");
    check();
  } catch (error) {
    verdict = error.message;
  }
  addEventListener("DOMContentLoaded", () => (document.body.textContent = verdict));
}
