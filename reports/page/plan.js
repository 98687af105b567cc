// The page of `rankcast plan`.
import { legend, toggle } from "./shared/controls.js";
import { box, html, note, pageData, pageHeader, section, showPage } from "./shared/dom.js";
import { fitted } from "./shared/fitted.js";
import { formatBytes, formatPercent, formatSeconds, GIB, timeUnit } from "./shared/format.js";
import { jobListing } from "./shared/job.js";
import { LAYOUT_COLUMNS, layoutBars } from "./shared/layouts.js";
import { extent, Plot } from "./shared/plot.js";
import { headline } from "./shared/result.js";
import { sortableTable } from "./shared/table.js";

/** @import {Layout} from "./shared/layouts.js" */
/** @import {Point} from "./shared/plot.js" */

/** @typedef {Layout & {degrees: Record<string, number>, on_frontier: boolean, flags: string}} Candidate */

/** @type {{title: string, chips: string[], plans: number, layouts: Candidate[]}} The plans come first. */
const planning = pageData();
const topPlans = planning.layouts.slice(0, Math.max(planning.plans, 1));
const ROLES = [
  { name: "top plans", colour: "orange" },
  { name: "frontier", colour: "blue" },
  { name: "the best of other degrees", colour: "muted" },
];

/** @type {Set<string>} The degrees that are filtered out: "tp 8". */
const excluded = new Set();
let picked = planning.layouts[0];

/** @type {(layout: Candidate) => Point} */
const placeOf = ({ estimate }) => [estimate.peak_device_bytes, estimate.step_time_s];

/** @param {Candidate} layout */
const roleOf = (layout) => ROLES[topPlans.includes(layout) ? 0 : layout.on_frontier ? 1 : 2];

/** @param {Candidate} layout */
function layoutTip({ name, limit, estimate }) {
  /** @type {[string, string][]} */
  const rows = [
    ["step", formatSeconds(estimate.step_time_s)],
    ["MFU", formatPercent(estimate.mfu)],
    ["peak", formatBytes(estimate.peak_device_bytes)],
    ["most lost to", limit],
  ];
  return { title: name, rows };
}

const detail = box("stack");

/** @param {Candidate} layout */
function pickLayout(layout) {
  picked = layout;
  detail.replaceChildren(
    html("h3", {}, layout.name),
    layoutBars([{ ...layout, name: "" }]),
    html("code", { style: "overflow-wrap: anywhere" }, layout.flags),
    jobListing(layout.estimate),
  );
  chart.redraw();
}

const chart = fitted((width) => {
  const times = planning.layouts.map(({ estimate }) => estimate.step_time_s);
  const capacity = picked.estimate.capacity_bytes;
  const unit = timeUnit(Math.min(...times));
  const plot = new Plot({
    label: "Step time against peak memory",
    width,
    height: 420,
    x: {
      title: "peak memory (GiB)",
      unit: GIB,
      ...extent([capacity, ...planning.layouts.map((layout) => placeOf(layout)[0])]),
    },
    y: { title: `step time (${unit.name}, logarithmic)`, unit: unit.size, ...extent(times, true) },
  });
  const frontier = planning.layouts.filter((layout) => layout.on_frontier).map(placeOf);
  const shown = planning.layouts
    .filter(({ degrees }) => !Object.entries(degrees).some(([axis, size]) => excluded.has(`${axis} ${size}`)))
    .sort((a, b) => placeOf(b)[1] - placeOf(a)[1]);
  plot.limit(capacity, "x");
  plot.line(
    frontier.sort((a, b) => a[0] - b[0]),
    "blue",
  );
  if (shown.includes(picked)) plot.dot(placeOf(picked), "ink", 7);
  plot.scatter(
    shown.map((layout) => ({
      at: placeOf(layout),
      colour: roleOf(layout).colour,
      tip: () => layoutTip(layout),
    })),
    { onPick: (index) => pickLayout(shown[index]) },
  );
  return plot.node;
});

/** A switch for each value of each degree that varies. */
function degreeFilters() {
  return Object.keys(picked.degrees).flatMap((axis) => {
    const sizes = [...new Set(planning.layouts.map(({ degrees }) => degrees[axis]))].sort((a, b) => a - b);
    const switches = sizes.map((size) =>
      toggle(html("button", { "aria-label": `${axis} ${size}` }, String(size)), true, (on) => {
        excluded[on ? "delete" : "add"](`${axis} ${size}`);
        chart.redraw();
      }),
    );
    return sizes.length > 1 ? [box("row", html("span", { class: "note" }, axis), ...switches)] : [];
  });
}

showPage(
  pageHeader(planning.title, planning.chips),
  headline(picked.estimate),
  section(
    "layouts",
    "Time against memory",
    box("row apart", ...degreeFilters()),
    chart,
    legend(ROLES.filter((role) => planning.layouts.some((layout) => roleOf(layout) === role))),
    note(
      "No layout beats one on the frontier in both. The dashed line is the capacity. Click a point to see its job.",
    ),
  ),
  section(
    "plans",
    "The top plans",
    sortableTable("The top plans", LAYOUT_COLUMNS, topPlans, (layout) => layout === topPlans[0]),
  ),
  section("picked", "The chosen layout", detail),
);
pickLayout(picked);
