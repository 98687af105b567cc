// The rows of the Gantt chart: their slices in seconds, and their places from top to bottom.

/** @import {EstimatePage, Lane, Track} from "./data.d.ts" */

/** @type {Record<string, string>} */
export const ACTIVITY_COLOURS = {
  forward: "blue",
  backward: "orange",
  "weight gradient": "green",
  optimizer: "sky",
  communication: "pink",
  bubble: "grey",
};

/**
 * @typedef {object} Slice
 * @property {number} start
 * @property {number} end
 * @property {string} activity
 * @property {string} label
 * @property {number} microbatch Negative where there is none.
 * @property {number} chunk
 */

/** @typedef {{lane: Lane, stream: string, top: number, height: number, slices: Slice[], layers: Slice[]}} Row */

/**
 * @param {EstimatePage} page
 * @param {Track} track
 * @returns {Slice[]}
 */
function slicesOf(page, track) {
  let tick = 0;
  return track.lengths.map((length, i) => {
    tick += track.gaps[i] + length;
    return {
      start: (tick - length) * page.tick_s,
      end: tick * page.tick_s,
      activity: page.activities[track.activities[i]],
      label: page.labels[track.labels[i]] ?? "several actions, summed up",
      microbatch: track.microbatches[i],
      chunk: track.chunks[i],
    };
  });
}

/**
 * A tall row for each lane's compute, and a thin one below it for each other stream.
 * @param {EstimatePage} page
 * @returns {Row[]}
 */
export function rowsOf(page) {
  const count = page.lanes.length;
  const [tall, thin, gap] = count <= 2 ? [52, 10, 12] : count <= 8 ? [26, 4, 7] : [16, 2, 4];
  let top = 0;
  return page.lanes.flatMap((lane) => {
    top += gap;
    return lane.streams.map((track, index) => {
      const height = index === 0 ? tall : thin;
      const layers = index === 0 && lane.layers ? slicesOf(page, lane.layers) : [];
      top += height + 1;
      return {
        lane,
        stream: track.name,
        top: top - height - 1,
        height,
        slices: slicesOf(page, track),
        layers,
      };
    });
  });
}

/**
 * The index of the first slice that ends after `time`, or the count of slices.
 * @param {Slice[]} slices
 * @param {number} time
 */
export function firstAfter(slices, time) {
  let [low, high] = [0, slices.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (slices[middle].end > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * @param {Slice[]} slices
 * @param {number} time
 */
export function sliceAt(slices, time) {
  const slice = slices.at(firstAfter(slices, time));
  return slice && slice.start <= time ? slice : undefined;
}
