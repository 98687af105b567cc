// Ranks laid out on their nodes, the groups of each axis among them, and the links that the groups use.
import { onHover, oneOf, onKeys, showTip } from "../shared/controls.js";
import { box, html, note, section } from "../shared/dom.js";
import { clamp, fitted, freshCanvas } from "../shared/fitted.js";
import { counted, formatAmount, formatCount, formatPercent, formatSeconds } from "../shared/format.js";
import { sortableTable } from "../shared/table.js";

/** @import {Tip} from "../shared/controls.js" */
/** @import {AxisGroups, EstimatePage} from "./data.d.ts" */

const MOST_COLOURED_RANKS = 512;
const GROUP_COLOURS = ["blue", "orange", "green", "pink", "sky", "red", "yellow"];

/**
 * The group of each rank, or -1. A layout's groups are shifted copies of the first; a program's may not be.
 * @param {EstimatePage} page
 * @param {AxisGroups} axis
 */
function groupsOf(page, { first_group: first }) {
  const groups = new Int32Array(page.drawn_ranks).fill(-1);
  let count = 0;
  for (let lowest = first[0]; lowest < groups.length; lowest++) {
    if (groups[lowest] >= 0) continue;
    for (const member of first) groups[lowest + member - first[0]] = count;
    count++;
    if (page.estimate.job.program) break;
  }
  return groups;
}

/**
 * Nodes in rows, each a block of square cells, as large as lets the map stay low.
 * @param {EstimatePage} page
 * @param {number} width
 */
function nodeLayout({ gpus_per_node: gpus, drawn_ranks: ranks }, width) {
  const nodes = Math.ceil(ranks / gpus);
  const across = gpus <= 2 ? gpus : Math.ceil(gpus / 2);
  const down = Math.ceil(gpus / across);
  for (let cell = 30; ; cell--) {
    const gap = Math.max(1, Math.round(cell / 3));
    const [nodeWidth, nodeHeight] = [across * cell + gap, down * cell + gap];
    const columns = 2 ** Math.floor(Math.log2(Math.max(1, (width + gap) / nodeWidth)));
    const height = Math.ceil(nodes / columns) * nodeHeight - gap;
    if (cell > 2 && (height > 300 || (columns < 2 && nodes > 1))) continue;
    const corners = Array.from({ length: ranks }, (_, rank) => {
      const [node, slot] = [Math.floor(rank / gpus), rank % gpus];
      return {
        x: (node % columns) * nodeWidth + (slot % across) * cell,
        y: Math.floor(node / columns) * nodeHeight + Math.floor(slot / across) * cell,
      };
    });
    return { cell, height, corners };
  }
}

class NodeMap {
  canvas = html("canvas", { role: "application", "aria-label": "Ranks on their nodes" });
  groups = new Int32Array();
  axis = "";
  rank = 0;

  /** @param {EstimatePage} page */
  constructor(page) {
    this.page = page;
    this.layout = nodeLayout(page, 1);
    this.view = fitted((width) => this.draw(width));
    onHover(this.canvas, (x, y) => {
      const { cell, corners } = this.layout;
      const rank = corners.findIndex((at) => x >= at.x && x < at.x + cell && y >= at.y && y < at.y + cell);
      return rank < 0 ? null : this.pointAt(rank);
    });
    const move = (/** @type {number} */ steps) => {
      const tip = this.pointAt(clamp(this.rank + steps, 0, page.drawn_ranks - 1));
      const [corner, at] = [this.canvas.getBoundingClientRect(), this.layout.corners[this.rank]];
      showTip(tip, corner.left + at.x + this.layout.cell, corner.top + at.y + this.layout.cell);
    };
    onKeys(this.canvas, { ArrowRight: move, ArrowLeft: (steps) => move(-steps) });
  }

  /** @param {AxisGroups} axis */
  showAxis(axis) {
    this.groups = groupsOf(this.page, axis);
    this.axis = axis.axis;
    this.rank = axis.first_group[0] ?? 0;
    if (this.view.isConnected) this.view.redraw();
  }

  /** @param {number} rank */
  pointAt(rank) {
    const changes = this.groups[rank] !== this.groups[this.rank];
    this.rank = rank;
    if (changes) this.view.redraw();
    /** @type {Tip} */
    const tip = {
      title: `rank ${rank}`,
      rows: [["node", String(Math.floor(rank / this.page.gpus_per_node))]],
    };
    if (this.groups[rank] >= 0) tip.rows.push([`${this.axis} group`, String(this.groups[rank])]);
    return tip;
  }

  /** @param {number} width */
  draw(width) {
    const { cell, height, corners } = (this.layout = nodeLayout(this.page, width));
    const { pen, ink } = freshCanvas(this.canvas, width, height);
    const [grey, text, ...fills] = ["muted", "ink", ...GROUP_COLOURS].map(ink);
    const side = cell - (cell > 10 ? 2 : cell > 3 ? 1 : 0);
    const isLarge = corners.length > MOST_COLOURED_RANKS;
    pen.textAlign = "center";
    pen.font = pen.font.replace("12px", "11px");
    corners.forEach(({ x, y }, rank) => {
      const group = this.groups[rank];
      const isChosen = group >= 0 && group === this.groups[this.rank];
      const isPlain = group < 0 || (isLarge && !isChosen);
      pen.globalAlpha = isChosen ? 1 : 0.3;
      pen.fillStyle = isPlain ? grey : isLarge ? fills[1] : fills[group % fills.length];
      pen.fillRect(x, y, side, side);
      if (side < 7 * String(corners.length - 1).length + 2) return;
      pen.globalAlpha = 1;
      pen.fillStyle = !isChosen ? text : group % fills.length === 0 ? "#fff" : "#111";
      pen.fillText(String(rank), x + side / 2, y + side / 2 + 1);
    });
    return this.canvas;
  }
}

/** @param {EstimatePage} page */
function linkTable({ axes, estimate }) {
  return sortableTable(
    "The busiest links",
    [
      { title: "Axis", value: (row) => row.axis },
      { title: "Ranks", value: (row) => row.size, format: formatCount },
      {
        title: "Links",
        value: (row) => (row.domains > 1 ? `network, ${counted(row.domains, "domain")}` : "inside a domain"),
      },
      {
        title: "Bottleneck",
        value: (row) => row.bytes_per_s,
        format: (rate) => `${formatAmount(rate / 1e9)} GB/s`,
      },
      { title: "Busy", value: (row) => row.busy_s, format: formatSeconds },
      { title: "Of the step", value: (row) => row.busy_s / estimate.step_time_s, format: formatPercent },
    ],
    [...axes].sort((a, b) => b.busy_s - a.busy_s),
  );
}

/** @param {EstimatePage} page */
export function nodesSection(page) {
  if (page.axes.length === 0) return null;
  const map = new NodeMap(page);
  const buttons = page.axes.map(({ axis }) => html("button", {}, `${axis} groups`));
  const spans = page.axes.map((axis) => axis.domains);
  oneOf(buttons, spans.indexOf(Math.max(...spans)), (index) => map.showAxis(page.axes[index]));
  const ranks = box(
    "stack",
    box("row", ...buttons),
    map.view,
    note(
      page.drawn_ranks < page.estimate.gpus && `The first ${formatCount(page.drawn_ranks)} ranks. `,
      "A block is a node and a cell a rank. Point at a rank to light its group.",
    ),
  );
  const links = box(
    "stack",
    html("h3", {}, "The busiest links"),
    linkTable(page),
    note(
      "A domain is a node, or the nodes that NVLink joins. Rates are one way. Busy time includes hidden transfers.",
    ),
  );
  return section(
    "nodes",
    "Ranks on nodes",
    box(page.drawn_ranks > MOST_COLOURED_RANKS ? "stack" : "columns", ranks, links),
  );
}
