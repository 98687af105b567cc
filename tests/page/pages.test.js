// Each kind of page in a browser: its figures against the JSON, and its controls.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import {
  assertShows,
  column,
  copiedBy,
  figure,
  hover,
  inputFile,
  jsonOf,
  PHONE,
  textOf,
  withPage,
} from "./browser.js";

const MARKUP = "</script><img src=x onerror=alert(1)>";
const estimate = (flags) => `estimate --gpu h100 ${flags}`.split(" ");
const PIPELINE = estimate("--model llama-3-8b --gpus 16 --seq-len 4096 --global-batch 16 --tp 2 --pp 4");
const GRPO = `
model: qwen2.5-7b
cluster: {gpu: h100, gpus: 8}
training: {framework: verl, method: grpo, seq_len: 3072, global_batch: 128, micro_batch: 4}
rollout: {prompt_len: 1024, generations: 4}`;

const picture = (canvas) => canvas.evaluate((node) => node.toDataURL());

test("an estimate's figures are those of its JSON", () =>
  withPage(PIPELINE, async (page, json) => {
    const verdicts = { fits: "Fits", tight: "Tight", oom: "Out of memory" };
    assert.equal(await figure(page, "verdict").innerText(), verdicts[json.verdict]);
    await assertShows(page.locator("#verdict .note"), Math.abs(json.headroom_bytes));
    await assertShows(figure(page, "peak"), json.peak_device_bytes);
    await assertShows(figure(page, "step-time"), json.step_time_s);
    await assertShows(figure(page, "tokens"), json.tokens_per_s);
    await assertShows(figure(page, "mfu"), json.mfu);
    await assertShows(page.locator("#memory svg text", { hasText: "peak" }), json.peak_device_bytes);
    for (const [index, rank] of json.ranks.entries()) {
      const cells = page.locator("#ranks tbody tr").nth(index).locator("td");
      await assertShows(cells.nth(6), rank.time.bubble_s);
      await assertShows(cells.last(), rank.memory.peak_device_bytes / 2 ** 30);
    }
    assert.equal((await page.locator("#job .default", { hasText: "#" }).count()) > 0, true);
    assert.ok(await page.locator("#job .default", { hasText: "framework: megatron" }).isVisible());
  }));

test("the timeline answers the mouse, its filter and the keyboard", () =>
  withPage(PIPELINE, async (page) => {
    const canvas = page.locator("#timeline canvas");
    const forward = page.getByRole("button", { name: "forward" });
    assert.match(await hover(canvas, 0.07, 0.08), /^forward of microbatch 0[^]*stage 0/);
    await forward.click();
    assert.equal(await hover(canvas, 0.07, 0.08), "");
    await forward.click();

    const whole = await picture(canvas);
    await canvas.press("+");
    assert.notEqual(await picture(canvas), whole);
    await page.getByRole("button", { name: "Whole step" }).click();
    assert.equal(await picture(canvas), whole);

    for (const key of ["ArrowRight", "ArrowDown"]) await canvas.press(key);
    assert.match(await page.locator("#tooltip").innerText(), /bubble[^]*stage 1/);
  }));

test("tables sort, and stages, axes and defaults can be chosen", () =>
  withPage(PIPELINE, async (page) => {
    await page.locator("#ranks").getByRole("button", { name: "Stage" }).press("Enter");
    assert.deepEqual(await column(page, "ranks", 3), ["3", "2", "1", "0"]);

    await page.locator("#memory").getByRole("button", { name: "stage 2" }).click();
    assert.match(await page.locator("#memory h3").first().innerText(), /stage 2/);
    assert.match(await hover(page.locator("#memory svg").first(), 0.5, 0.5), /activations/);

    await page.getByRole("button", { name: "pp groups" }).click();
    for (let rank = 0; rank < 5; rank++) await page.locator("#nodes canvas").press("ArrowRight");
    assert.match(await page.locator("#tooltip").innerText(), /rank 5\s+node\s+0\s+pp group\s+1/);

    await page.getByRole("button", { name: "Show defaults" }).click();
    assert.doesNotMatch(await page.locator("#job .listing").innerText(), /framework/);
  }));

test("the job without its defaults is still the same job", () =>
  withPage(
    estimate("--model llama-3-8b --gpus 64 --seq-len 4096 --global-batch-tokens 1048576 --zero 1"),
    async (page, json) => {
      await page.getByRole("button", { name: "Show defaults" }).click();
      const copy = inputFile(
        "copy.yaml",
        await copiedBy(page.locator("#job").getByRole("button", { name: "Copy" })),
      );
      assert.deepEqual(jsonOf(["estimate", copy]).job, json.job);
    },
  ));

test("an estimate's page has its advice and its whole run, and files the update under no op", () =>
  withPage(
    estimate("--model llama-3-8b --seq-len 512 --steps 1000 --price-per-gpu-hour 2"),
    async (page, json) => {
      assert.equal((await column(page, "each-of-these-makes-it-fit", 1)).length, json.advice.length);
      await assertShows(figure(page, "run"), json.run.wall_time_s);
      await assertShows(figure(page, "cost"), json.run.cost);
      assert.equal(
        await page.locator('#time .columns > :last-child .bar[aria-label*="optimizer"]').count(),
        1,
      );
      assert.ok(await page.locator("#time").getByText("optimizer step").isVisible());
    },
  ));

test("a page holds the terminal's report, its warnings and the date", () => {
  const words = estimate("--model llama-3-8b --gpus 16 --seq-len 512 --steps 1000");
  const started = Date.now();
  return withPage(words, async (page, json) => {
    await page.getByText("The report as text").click();
    assert.equal(await page.locator("#as-text pre").innerText(), textOf(words));
    assert.ok(json.warnings.length > 0);
    assert.deepEqual(await page.locator("#warnings p").allInnerTexts(), json.warnings);
    const midnight = Date.parse(`${await page.locator("footer time").innerText()}T00:00`);
    assert.ok(midnight <= Date.now() && started < midnight + 25 * 3600e3);
  });
});

test("a step of several phases shows the time and peak of each, and draws only its update", () =>
  withPage(["estimate", inputFile("grpo.yaml", GRPO)], async (page, json) => {
    assert.ok(json.phases.length > 2);
    for (const [index, phase] of json.phases.entries()) {
      await assertShows(page.locator("#phases .phase-times .number").nth(index), phase.time_s);
      await assertShows(page.locator("#phases .phase-peaks .number").nth(index), phase.peak_device_bytes);
    }
    await assertShows(
      page.locator("#memory svg text", { hasText: "peak" }),
      json.phases.at(-1).peak_device_bytes,
    );
    assert.match(await hover(page.locator("#timeline canvas"), 0.9, 0.3), /backward|communication|optimizer/);
    assert.ok((await page.locator("main").innerText()).includes(json.evidence.summary));
  }));

test("a tensor's name stays text", () => {
  const program = {
    tensors: {
      x: { shape: [64, 1024], dtype: "bf16" },
      [MARKUP]: { shape: [1024, 4096], dtype: "bf16", kind: "parameter" },
    },
    ops: [{ op: "matmul", in: ["x", MARKUP], out: "<!--<script>" }],
  };
  const job = { program, cluster: { gpu: "h100", gpus: 2 }, training: { mode: "predict" } };
  return withPage(["estimate", inputFile("markup.json", JSON.stringify(job))], async (page) => {
    assert.ok((await column(page, "memory", 1)).some((name) => name.includes(MARKUP)));
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("one GPU fits a phone", () =>
  withPage(
    estimate("--model gpt-2 --gpus 1 --seq-len 1024"),
    (page, json) => assertShows(figure(page, "step-time"), json.step_time_s),
    PHONE,
  ));

test("the page of 16,384 GPUs is under 3 MB", () =>
  withPage(
    estimate(
      "--model llama-3.1-405b --gpus 16384 --seq-len 8192 --global-batch 2048 --tp 8 --pp 16 " +
        "--virtual-stages 8 --layers-per-stage balanced --zero 1",
    ),
    async (page, json, file) => {
      assert.ok(statSync(file).size < 3e6);
      await assertShows(figure(page, "mfu"), json.mfu);
    },
  ));

function divergingLog() {
  const loss = (step) =>
    2.5 + 6 * Math.exp(-step / 150) + 0.01 * Math.sin(step) + Math.max(0, step - 1500) / 50;
  const rows = Array.from({ length: 2000 }, (_, i) => `${i + 1},${loss(i + 1)},1.5\n`);
  return inputFile("<img src=x onerror=alert(1)>.csv", `step,loss,step_time\n${rows.join("")}`);
}

test("a watch shows its figures and alerts", () =>
  withPage(["watch", divergingLog(), "--total-steps", "4000"], async (page, json) => {
    assert.match(await page.locator("h1").innerText(), /<img src=x onerror=alert\(1\)>\.csv$/);
    await assertShows(figure(page, "step"), json.last_step);
    await assertShows(figure(page, "loss"), json.last_loss);
    await assertShows(figure(page, "eta"), json.eta_s);
    assert.deepEqual(
      await column(page, "alerts", 3),
      json.alerts.map((alert) => alert.message),
    );
    assert.match(await hover(page.locator("#losses svg"), 0.999, 0.5), /step 2,000/);
    assert.match(await hover(page.locator("#pace svg"), 0.5, 0.5), /1\.50 s/);

    assert.ok((await page.locator("#losses .limit").count()) > 0);
    for (const key of await page.locator("#losses button.key").all()) await key.click();
    assert.equal(await page.locator("#losses .limit").count(), 0);
  }));

test("a log of one record has a page", () =>
  withPage(
    ["watch", inputFile("short.csv", "step,loss\n1,10.5\n")],
    (page) => assertShows(figure(page, "loss"), 10.5),
    PHONE,
  ));

test("a validation shows its scores, and one click leaves one suite", () =>
  withPage(["validate", "--per-run"], async (page, json) => {
    await assertShows(figure(page, "time_error"), json.overall.time_error);
    await assertShows(figure(page, "memory_error"), json.overall.memory_error);
    assert.match(await page.locator("#in-sample").innerText(), /fitted on these runs/);
    assert.deepEqual(
      await column(page, "suites", 1),
      [...json.suites, json.overall].map((score) => score.suite),
    );
    assert.deepEqual(
      await column(page, "worst_times", 1),
      json.overall.worst_times.map((run) => run.id),
    );
    const marks = await page
      .locator("#suite-choice .swatch")
      .evaluateAll((all) => all.map((mark) => mark.outerHTML));
    assert.equal(new Set(marks).size, json.suites.length);

    const suite = json.suites.find((score) => score.time_error !== null);
    await page.getByRole("button", { name: suite.suite, exact: true }).click();
    await assertShows(figure(page, "time_error"), suite.time_error);
    const timed = json.runs.filter((run) => run.suite === suite.suite && run.time_error !== null);
    assert.equal(await page.locator("#time .dot").count(), timed.length);
    assert.equal((await column(page, "worst_times", 1))[0], suite.worst_times[0].id);
  }));

const SMALL_JOB = "--model llama-3-8b --gpu h100 --gpus 8 --seq-len 2048 --global-batch 16 --zero 1";

test("a comparison has a bar for each legal job, and names stay text", () => {
  const files = ["a.yaml", "<img src=x onerror=alert(1)>.yaml"].map((name, i) =>
    inputFile(name, `parallel: {pp: ${i + 1}}`),
  );
  return withPage(["compare", ...files, ...`${SMALL_JOB} --vary tp=2,3`.split(" ")], async (page, json) => {
    const legal = json.results.filter((result) => !result.error);
    assert.equal(await page.locator("#why").innerText(), json.why);
    for (const [index, result] of legal.entries()) {
      await assertShows(page.locator("#bars .time .number").nth(index), result.step_time_s);
      await assertShows(page.locator("#bars .memory .number").nth(index), result.peak_device_bytes);
    }
    assert.match(await hover(page.locator("#bars .time .bar").last(), 0.3, 0.5), /bubble/);
    assert.equal(await page.locator("#results .note").count(), json.results.length - legal.length);
    assert.equal(await page.locator("img").count(), 0);
    await page.locator("#results tbody tr").last().click();
    await assertShows(figure(page, "step-time"), legal.at(-1).step_time_s);
  });
});

test("a comparison calls nothing best that does not fit", () =>
  withPage(
    `compare ${SMALL_JOB.replace("zero 1", "zero 0")} --vary recompute=none,full`.split(" "),
    async (page, json) => {
      assert.match(await page.locator("header").innerText(), /none fits\s+closest: recompute = full/);
      assert.doesNotMatch(await page.locator("#results").innerText(), /Time\/token/);
      await assertShows(page.locator("#results tbody td:nth-child(4)").first(), json.results[0].tokens_per_s);
    },
  ));
