// The page of `rankcast validate`: predicted against measured, over all suites or for the chosen one.
import { oneOf, swatch } from "./shared/controls.js";
import { box, figures, html, note, pageHeader, section, showPage } from "./shared/dom.js";
import { counted, formatChange, formatCount, formatPercent } from "./shared/format.js";
import { sortableTable } from "./shared/table.js";
import { scatterSections } from "./validate/scatter.js";
import { seriesOf, validation } from "./validate/validation.js";

/** @import {Column} from "./shared/table.js" */
/** @import {Run, Score, Share, Worst} from "./validate/validation.js" */

/** @param {Score} score */
function scoreFigures(score) {
  /** @type {[Share, string, string][]} */
  const cards = [
    ["time_error", "Step time error", "mean absolute"],
    ["memory_error", "Memory error", "mean absolute"],
    ["fit", "Rightly said to fit", "of the runs that finished"],
    ["oom", "OOMs caught", "of those that ran out of memory"],
    ["in_range", "Inside the range", "of the step times"],
  ];
  return figures(
    cards.map(([id, name, about]) => {
      const share = score[id];
      return share !== null && { id, name, value: formatPercent(share), note: about };
    }),
  );
}

/** @param {string} suite */
function suiteMark(suite) {
  const { colour, shape } = seriesOf(suite);
  return swatch(colour, shape);
}

function suitesSection() {
  const { suites, overall } = validation;
  /** @type {[string, Share, ((share: number) => string)?][]} */
  const shares = [
    ["Time", "time_error"],
    ["Bias", "time_bias", formatChange],
    ["Time 10%", "time_error_q10", formatChange],
    ["Time 90%", "time_error_q90", formatChange],
    ["Memory", "memory_error"],
    ["Mem. 10%", "memory_error_q10", formatChange],
    ["Mem. 90%", "memory_error_q90", formatChange],
    ["Said to fit", "fit"],
    ["OOMs caught", "oom"],
    ["Phases", "phase_error"],
    ["Regret", "regret"],
    ["In range", "in_range"],
  ];
  /** @type {Column<Score>[]} */
  const columns = [
    {
      title: "Suite",
      value: (score) => score.suite,
      cell: (score, name) =>
        score === overall ? name : html("span", {}, suiteMark(name), score.weight < 1 ? `(${name})` : name),
    },
    { title: "Runs", value: (score) => score.runs, format: formatCount },
    ...shares
      .filter(([, key]) => suites.some((score) => typeof score[key] === "number"))
      .map(([title, key, format = formatPercent]) => ({
        title,
        value: (/** @type {Score} */ score) => score[key] ?? NaN,
        format,
      })),
  ];
  const rows = suites.length > 1 ? [...suites, overall] : suites;
  const table = sortableTable("Suites", columns, rows, (score) => score === overall);
  table.classList.add("whole");
  const explanation = note(
    "Time and memory are mean absolute errors. Bias, 10% and 90% are the median and quantiles; above 0 the ",
    "prediction is too high. Regret is the throughput lost by launching a sweep's predicted best. Overall, each ",
    "suite weighs the same.",
    suites.some((score) => score.weight < 1) &&
      " One in brackets has a lowered weight, and is left out there.",
  );
  return section("suites", "By suite", table, explanation);
}

/**
 * @param {Score} score
 * @param {keyof Worst} key
 * @param {string} title
 */
function worstSection(score, key, title) {
  /** @type {Column<Worst[keyof Worst][number]>[]} */
  const columns = [
    { title: "Run", value: (run) => run.id },
    { title: "Error", value: (run) => run.error, format: formatChange },
  ];
  return score[key].length > 0 && section(key, title, sortableTable(title, columns, score[key]));
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Run[]} runs
 * @param {Column<Run>[]} columns Beside the run's name.
 */
function runsSection(id, title, runs, columns) {
  const table = sortableTable(title, [{ title: "Run", value: (run) => run.id }, ...columns], runs);
  return runs.length > 0 && section(id, `${title}: ${formatCount(runs.length)}`, table);
}

/** @param {Run[]} runs */
function faultSections(runs) {
  const wrong = runs.filter((run) => !run.error && run.fits === run.measured_oom);
  wrong.sort((a, b) => Number(b.fits) - Number(a.fits));
  return [
    runsSection("wrong", "Wrong verdicts", wrong, [
      {
        title: "Said",
        value: (run) => (run.fits ? "fits, but it ran out of memory" : "out of memory, but it ran"),
      },
      { title: "Predicted use", value: (run) => run.memory_use ?? NaN, format: formatPercent },
    ]),
    runsSection(
      "refused",
      "Refused",
      runs.filter((run) => run.error),
      [{ title: "Why", value: (run) => run.error ?? "" }],
    ),
  ];
}

const chosen = box("stack wide");
const faults = box("stack wide");

/** @param {Score} score */
function showScore(score) {
  const runs = validation.runs.filter((run) => score === validation.overall || run.suite === score.suite);
  chosen.replaceChildren(
    scoreFigures(score),
    box("beside", ...scatterSections(runs)),
    box(
      "beside",
      worstSection(score, "worst_times", "Worst step times"),
      worstSection(score, "worst_memory", "Worst memory"),
    ),
  );
  faults.replaceChildren(...faultSections(runs).filter((node) => node !== false));
}

const scores = [validation.overall, ...validation.suites];
const suiteButtons = scores.map(({ suite }, index) =>
  index === 0 ? html("button", {}, "All suites") : html("button", {}, suiteMark(suite), suite),
);
oneOf(suiteButtons, 0, (index) => showScore(scores[index]));

showPage(
  pageHeader("Predicted against measured", [
    counted(validation.runs.length, "run"),
    counted(validation.suites.length, "suite"),
  ]),
  validation.suites.length > 1 && html("div", { id: "suite-choice", class: "row" }, ...suiteButtons),
  validation.in_sample &&
    html(
      "p",
      { id: "in-sample" },
      "The shipped values were fitted on these runs, so expect larger errors on your own.",
    ),
  chosen,
  suitesSection(),
  faults,
);
