// The time and memory of several layouts, side by side.
import { stackedBars } from "./bars.js";
import { box, html, note } from "./dom.js";
import { formatBytes, formatPercent, formatSeconds } from "./format.js";
import { memoryParts, timeParts } from "./result.js";

/** @import {Estimate} from "./json.d.ts" */
/** @import {Column} from "./table.js" */

/** @typedef {{name: string, limit: string, estimate: Estimate}} Layout Its ranks are the limiting and the busiest. */

/** @param {Layout[]} layouts */
export function layoutBars(layouts) {
  const capacities = new Set(layouts.map(({ estimate }) => estimate.capacity_bytes));
  const limit = capacities.size === 1 ? [...capacities][0] : undefined;
  const time = layouts.map(({ name, estimate }) => ({ name, parts: timeParts(estimate.ranks[1]) }));
  const memory = layouts.map(({ name, estimate }) => ({ name, parts: memoryParts(estimate.ranks[0]) }));
  return box(
    "columns",
    box(
      "stack time",
      html("h3", {}, "A step, on the rank that waits least"),
      stackedBars(time, formatSeconds),
    ),
    box(
      "stack memory",
      html("h3", {}, "The peak, on the rank with the least headroom"),
      stackedBars(memory, formatBytes, { limit }),
      limit !== undefined && note(`The dashed line is the capacity, ${formatBytes(limit)}.`),
    ),
  );
}

/** @type {Column<Layout>[]} */
export const LAYOUT_COLUMNS = [
  { title: "Layout", value: (layout) => layout.name },
  { title: "Step", value: ({ estimate }) => estimate.step_time_s, format: formatSeconds },
  { title: "MFU", value: ({ estimate }) => estimate.mfu, format: formatPercent },
  { title: "Peak", value: ({ estimate }) => estimate.peak_device_bytes, format: formatBytes },
  { title: "Verdict", value: ({ estimate }) => estimate.verdict },
  { title: "Most lost to", value: (layout) => layout.limit },
];
