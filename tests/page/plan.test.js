// The page of `rankcast plan`: what its filter keeps, and whether what it hands out gives the figures that it shows.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import {
  assertShows,
  column,
  copiedBy,
  figure,
  hover,
  inputFile,
  jsonOf,
  jsonOfLine,
  withPage,
} from "./browser.js";

const JOB = "--model llama-3-8b --gpu h100 --gpus 8 --seq-len 2048 --global-batch 16";
const plan = (flags = "") => `plan ${JOB} ${flags}`.trim().split(" ");
const PLAN = plan("--tp 2 --free tp");
const PROGRAM = fileURLToPath(new URL("../../configs/jobs/program-llama.yaml", import.meta.url));

const named = (page, name) => page.getByRole("button", { name, exact: true });
const lastTick = (page) => page.locator("#layouts svg text[text-anchor=end]").first().textContent();
const fastestOf = (json) => Math.min(...json.plans.map((found) => found.step_time_s));

async function savedJob(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), named(page, "Save job").click()]);
  return inputFile("saved.yaml", readFileSync(await download.path()));
}

test("a filter says what it keeps, and drives the cards, the table, the axes and the command", () =>
  withPage(PLAN, async (page, json) => {
    await assertShows(figure(page, "step-time"), json.recommended.step_time_s);
    const [all, tick] = [(await column(page, "plans", 1)).length, await lastTick(page)];
    assert.match(
      await page.locator("#rest p").first().innerText(),
      new RegExp(`holds ${all} of the ${json.considered.toLocaleString("en-US")} `),
    );

    for (const name of ["tp 8", "pp 1", "ZeRO 0 to 2"]) await named(page, name).click();
    const kept = await column(page, "plans", 4);
    assert.deepEqual(new Set(kept), new Set(["8"]));
    assert.equal(
      await page.locator("#kept").innerText(),
      `Showing ${kept.length} of this page's ${all} layouts: tp 8, pp 1, ZeRO 0 to 2.`,
    );
    assert.notEqual(await lastTick(page), tick);
    assert.match(await hover(page.locator("#layouts svg"), 0.1, 0.1), /tp 8[^]*free/);

    const searched = jsonOfLine(await copiedBy(named(page, "Copy command")));
    for (const { job } of searched.plans) assert.deepEqual([job.parallel.tp, job.parallel.pp], [8, 1]);
    await assertShows(figure(page, "step-time"), fastestOf(searched));

    await named(page, "Keep all").click();
    assert.equal((await column(page, "plans", 1)).length, all);
  }));

test("free memory can be filtered, and a filter that keeps nothing still gives its command", () =>
  withPage(PLAN, async (page) => {
    await page.getByRole("slider").fill("45");
    for (const free of await column(page, "plans", 3)) assert.ok(parseFloat(free) >= 45, free);
    await assertShows(
      figure(page, "step-time"),
      fastestOf(jsonOfLine(await copiedBy(named(page, "Copy command")))),
    );

    for (const name of ["tp 8", "pp 8"]) await named(page, name).click();
    assert.match(await page.locator("#kept").innerText(), /^Showing none .* at least 45 GiB free/);
    assert.equal(await figure(page, "verdict").isVisible(), false);
    assert.match(await page.locator("#rest code").innerText(), /--headroom 45GiB .*search\.pp=8/);
  }));

test("the flags and the job of a picked row are estimated as the page shows them", () =>
  withPage(PLAN, async (page, json) => {
    await page.locator("#plans tbody tr").nth(20).click();
    const byFlags = jsonOfLine(`rankcast estimate ${JOB} ${await copiedBy(named(page, "Copy flags"))}`);
    const byFile = jsonOf(["estimate", await savedJob(page)]);
    assert.ok(byFile.step_time_s > json.plans[0].step_time_s);
    for (const estimate of [byFlags, byFile]) {
      await assertShows(figure(page, "step-time"), estimate.step_time_s);
      await assertShows(page.locator("#verdict .note"), estimate.headroom_bytes);
    }
  }));

test("the keyboard picks rows and points, and keeps its place", () =>
  withPage(PLAN, async (page) => {
    const pickedName = () => page.locator("#picked-bar b").innerText();
    await named(page, "Free").press("Enter");
    await page.locator("#plans input").first().press("ArrowDown");
    assert.equal(
      await page.locator("#plans input:focus:checked").getAttribute("aria-label"),
      await pickedName(),
    );
    assert.equal(await page.locator("#plans tbody tr:nth-child(2) :checked").count(), 1);

    await page.locator("#layouts svg").focus();
    for (const key of ["ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    assert.equal(await page.locator("#tooltip strong").innerText(), await pickedName());
    assert.equal(await page.locator("#layouts svg:focus").count(), 1);
    assert.equal(await page.locator("#plans :checked").getAttribute("aria-label"), await pickedName());
  }));

test("a plan's page has the terminal's packages, offers and reach of the search", () =>
  withPage(PLAN, async (page, json) => {
    const shown = await page.locator("main").innerText();
    for (const name of json.recommended.packages) assert.ok(shown.includes(name), name);
    assert.ok(json.offers.length > 0);
    assert.equal(await page.locator("[id^=not-chosen] tbody tr").count(), json.offers.length);
    assert.match(shown, new RegExp(`simulated ${json.simulated.toLocaleString("en-US")}`));
  }));

test("slow layouts stay off the chart until they are asked for", () =>
  withPage(PLAN, async (page) => {
    const [dots, rows] = [page.locator("#layouts .dot"), (await column(page, "plans", 1)).length];
    assert.ok((await dots.count()) < rows);
    await page.getByRole("button", { name: "slower" }).click();
    assert.equal(await dots.count(), rows);
  }));

test("plans on GPUs of several sizes all lie inside the capacity line", () =>
  withPage(`plan ${JOB.replace("h100", "a100-40gb,h200")} --zero 1`.split(" "), async (page) => {
    const line = Number(await page.locator("#layouts .limit").getAttribute("x1"));
    const dots = await page.locator("#layouts .dot").all();
    assert.equal(dots.length, 2);
    for (const dot of dots) assert.ok(Number(await dot.getAttribute("cx")) < line);
  }));

test("a plan's page says that nothing fits, what would, and its warnings", () =>
  withPage(
    "plan --model llama-3-8b --gpu h100 --gpus 1 --seq-len 2048 --without offload".split(" "),
    async (page, json) => {
      assert.match(await page.locator("#finding").innerText(), /^Nothing fits/);
      assert.equal(await page.locator("[id^=what-would-fit] tbody tr").count(), json.advice.length);
      assert.deepEqual(await page.locator("#warnings p").allInnerTexts(), json.warnings);
    },
  ));

test("a program's plan is saved with its annotations, and its filter gives a command", () =>
  withPage(["plan", PROGRAM, "--free", "all"], async (page) => {
    await page.locator("#plans tbody tr").last().click();
    await assertShows(figure(page, "step-time"), jsonOf(["estimate", await savedJob(page)]).step_time_s);
    await named(page, "pp 1").click();
    await assertShows(
      figure(page, "step-time"),
      fastestOf(jsonOfLine(await copiedBy(named(page, "Copy command")))),
    );
  }));

test("a recipe's plan shows the lines to change, only while that plan is picked", () => {
  const recipe = inputFile(
    "axolotl.yaml",
    "base_model: meta-llama/Llama-3.2-1B\nsequence_len: 1024\nmicro_batch_size: 1\ngradient_accumulation_steps: 8\n" +
      "gradient_checkpointing: true\nbf16: true\nflash_attention: true\ndatasets: [{path: data, type: alpaca}]\n",
  );
  return withPage(["plan", recipe, ..."--gpu h100 --gpus 1 --free all".split(" ")], async (page, json) => {
    const lines = page.locator("[id^=the-lines-to-change]");
    assert.ok(json.recipe.lines.length > 0);
    assert.deepEqual(
      await lines.locator("td:last-child").allInnerTexts(),
      json.recipe.lines.map((line) => line.text),
    );
    await page.locator("#plans tbody tr").last().click();
    assert.ok(await lines.isHidden());
  });
});

test("the command quotes a file's name and hides a secret, and the file's warnings are shown", () => {
  const file = inputFile("it's $(a job).yaml", "parallel: {zero: 1, tp: 2}");
  return withPage([...plan("--env HF_TOKEN=hf_secret"), file], async (page, json, html) => {
    assert.doesNotMatch(readFileSync(html, "utf8"), /hf_secret/);
    assert.match(await page.locator("#warnings").innerText(), /--env has no effect/);
    assert.deepEqual(jsonOfLine(await copiedBy(named(page, "Copy command"))).plans, json.plans);
  });
});
