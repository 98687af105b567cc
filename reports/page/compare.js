// The page of `rankcast compare`.
import { html, note, pageData, pageHeader, section, showPage } from "./shared/dom.js";
import { LAYOUT_COLUMNS, layoutBars } from "./shared/layouts.js";
import { headline } from "./shared/result.js";
import { sortableTable } from "./shared/table.js";

/** @import {Layout} from "./shared/layouts.js" */

/** @type {{title: string, why: string, best: number, rows: (Layout & {error: string})[]}} */
const comparison = pageData();
const winner = comparison.rows[comparison.best];
const legal = comparison.rows.filter((row) => !row.error);
const illegal = comparison.rows.filter((row) => row.error);

showPage(
  pageHeader(comparison.title, [`best: ${winner.name}`]),
  headline(winner.estimate),
  section("bars", "Time and memory", html("p", { id: "why" }, comparison.why), layoutBars(legal)),
  section(
    "results",
    "Results",
    sortableTable("Results", LAYOUT_COLUMNS, legal, (row) => row === winner),
    ...illegal.map((row) => note(`Illegal (${row.name}): ${row.error}`)),
  ),
);
