// The page of `rankcast plan`. The filter drives all of it, and the picked layout its figures and its job.
import { CHART_TITLE, LayoutChart } from "./plan/chart.js";
import { LayoutFilter } from "./plan/filter.js";
import { planning } from "./plan/planning.js";
import { box, html, note, pageHeader, section, showPage, warningsSection } from "./shared/dom.js";
import { formatCount, formatPercent } from "./shared/format.js";
import { figureColumns } from "./shared/layouts.js";
import { PickedLayout } from "./shared/picked.js";
import { sheetSections } from "./shared/sheet.js";
import { pickableTable } from "./shared/table.js";
import { commandBox } from "./shared/take.js";

/** @import {Candidate} from "./plan/planning.js" */
/** @import {Column} from "./shared/table.js" */

const { layouts } = planning;
const recommended = layouts.find((layout) => layout.preferred);
const hasChoice = layouts.length > 1;

/** One long cell in it would push the figures out of view, so it stands last. */
const WIDE_COLUMN = "differs by";

/** @returns {Column<Candidate>[]} Without the settings that are blank or 1 in every row. */
function planColumns() {
  const isIdle = (/** @type {string} */ title) =>
    layouts.every(({ settings }) => (settings[title] ?? "") === "" || settings[title] === 1);
  const titles = [...new Set(layouts.flatMap(({ settings }) => Object.keys(settings)))];
  /** @type {Column<Candidate>[]} */
  const scaling = [
    { title: "Scaling", value: (row) => row.scaling_efficiency ?? NaN, format: formatPercent },
  ];
  const settings = titles
    .filter((title) => !isIdle(title))
    .map((title) => ({ title, value: (/** @type {Candidate} */ row) => row.settings[title] ?? "" }));
  const [step, free, ...others] = figureColumns(layouts, planning.ranks_jobs ? undefined : layouts[0]);
  return [
    {
      title: "Plan",
      value: (row) => row.place ?? NaN,
      cell: (row, place) => place + (row === layouts[0] ? "" : row.preferred ? " ★" : row.tied ? " ≈" : ""),
    },
    ...(planning.ranks_jobs ? [{ title: "Job", value: (/** @type {Candidate} */ row) => row.source }] : []),
    step,
    free,
    ...settings.filter(({ title }) => title !== WIDE_COLUMN),
    ...(layouts.some((row) => row.scaling_efficiency !== null) ? scaling : []),
    ...others,
    ...settings.filter(({ title }) => title === WIDE_COLUMN),
  ];
}

const recipeLines = box("stack", ...sheetSections(planning.recipe));
const picked = new PickedLayout(planning.warnings);
const chart = new LayoutChart(pickLayout);
const table = pickableTable("Layouts", planColumns(), layouts, {
  nameOf: (row) => row.name,
  onPick: pickLayout,
});

/** @param {Candidate} layout */
function pickLayout(layout) {
  const against = layout !== layouts[0] && layout.against;
  picked.show(layout, against && html("p", {}, `Against this layout, the first has ${against}.`));
  recipeLines.hidden = layout !== (recommended ?? layouts[0]);
  table.show(layout);
  chart.show(layout);
}

const chartSection = section("layouts", CHART_TITLE, chart.node);
const tableSection = section(
  "plans",
  planning.ranks_jobs ? "Each job's best layout" : "The layouts",
  table.node,
  layouts.length > 20 && html("p", { class: "note on-paper" }, "On paper the table ends after 20 rows."),
  layouts.slice(1).some((row) => row.tied) &&
    note("≈ is within the estimate's error of the first, so a trial run may rank it first."),
  recommended !== undefined && note(`★ is recommended: ${recommended.preferred}.`),
);

const command = box("stack");
const HOLDINGS = planning.ranks_jobs
  ? "This page holds only the best layout of each job."
  : `This page holds ${formatCount(layouts.length)} of the ${formatCount(planning.considered)} layouts that were ` +
    "considered: the plans, the fastest found for each set of degrees, and those that none found beats in " +
    "both time and memory.";
const restSection = section(
  "rest",
  "The other layouts",
  html("p", {}, `${HOLDINGS} This command searches all that the filter keeps:`),
  command,
  note(planning.searched),
);

const filter = new LayoutFilter((kept) => {
  recipeLines.hidden = chartSection.hidden = tableSection.hidden = kept.length === 0;
  command.replaceChildren(commandBox("Copy command", filter.command()));
  table.keep(kept);
  if (kept.length > 0) pickLayout(recommended && kept.includes(recommended) ? recommended : kept[0]);
  else picked.show(undefined);
  chart.keep(kept);
});

showPage(
  pageHeader(planning.title, planning.chips),
  planning.finding && html("p", { id: "finding", class: planning.plans > 0 ? "" : "bad" }, planning.finding),
  hasChoice && filter.node,
  picked.bar,
  picked.cards,
  warningsSection(planning.warnings),
  picked.remarks,
  recipeLines,
  ...(planning.plans > 0 ? [] : sheetSections(planning.offers)),
  hasChoice && chartSection,
  hasChoice && tableSection,
  planning.unplanned.length > 0 &&
    section("unplanned", "Without a plan", ...planning.unplanned.map((text) => html("p", {}, text))),
  ...(planning.plans > 0 ? sheetSections(planning.offers) : []),
  hasChoice && restSection,
  picked.detail,
);
filter.apply();
