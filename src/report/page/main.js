// Fills each section of page.html from the run's data.
"use strict";

{
  const run = readRun();
  const sections = {
    header: showHeader,
    figures: showFigures,
    suggestions: showSuggestions,
    time: showTime,
    memory: showMemory,
    dag: showDag,
    slowest: (node) => showOps(node, run, "mean_s"),
    "most-used": (node) => showOps(node, run, "launches"),
    predictions: showPredictions,
    ranks: showRanks,
    crossover: showCrossover,
    occupancy: showOccupancy,
    timeline: showTimeline, // last, when the page has its scroll bar and so its width
  };
  for (const [id, show] of Object.entries(sections)) show(document.getElementById(id), run);
}
