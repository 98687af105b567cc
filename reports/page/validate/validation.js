// The JSON of `rankcast validate --per-run`, and the mark of each suite.
import { pageData } from "../shared/dom.js";

/** @typedef {"time_error" | "time_bias" | "time_error_q10" | "time_error_q90"} TimeShare */
/** @typedef {"memory_error" | "memory_error_q10" | "memory_error_q90"} MemoryShare */
/** @typedef {TimeShare | MemoryShare | "phase_error" | "fit" | "oom" | "regret" | "in_range"} Share */
/** @typedef {Record<"worst_times" | "worst_memory", {id: string, error: number}[]>} Worst */
/** @typedef {{suite: string, weight: number, runs: number, refused: number} & Record<Share, number | null> & Worst} Score */
/** @typedef {"measured_step_time_s" | "step_time_s" | "measured_memory_bytes" | "memory_bytes" | "memory_use"} Reading */
/** @typedef {{id: string, suite: string, measured_oom: boolean, fits: boolean, error?: string} & Record<Reading, number | null>} Run */

/** @type {{in_sample: boolean, suites: Score[], overall: Score, runs: Run[]}} */
export const validation = pageData();

const HUES = ["blue", "orange", "green", "pink", "sky", "red", "ink"];
const SHAPES = ["circle", "square", "triangle", "diamond", "cross"];

/**
 * As 7 and 5 have no common factor, 35 suites differ in colour or shape.
 * @param {string} name
 */
export function seriesOf(name) {
  const index = validation.suites.findIndex((score) => score.suite === name);
  return { name, colour: HUES[index % HUES.length], shape: SHAPES[index % SHAPES.length] };
}
