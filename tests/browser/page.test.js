// The HTML page, driven as a reader would drive it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "./chromium.js";
import * as traces from "./traces.js";

const browser = await launch();
const context = await browser.newContext({
  viewport: { width: 1440, height: 810 },
  permissions: ["clipboard-read", "clipboard-write"],
});
const page = await context.newPage();
after(() => browser.close());

const mishaps = [];
page.on("pageerror", (error) => mishaps.push(error.stack));
page.on("console", (message) => message.type() === "error" && mishaps.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || mishaps.push(`loads ${request.url()}`));
afterEach(() => assert.deepEqual(mishaps.splice(0), []));

const visit = (html, hash = "") => page.goto(pathToFileURL(traces.scratchFile(html, "html")) + hash);
const open = (path, hash) => visit(traces.show(path, "html"), hash);
const texts = (selector) => page.locator(selector).allTextContents();
const count = (selector) => page.locator(selector).count();
const step = async () => Number(await page.locator("#slider").inputValue());

async function stepAfter(key) {
  await page.keyboard.press(key);
  return step();
}

/** The middle of each process on the screen. */
function places() {
  return page
    .locator(".process .box")
    .evaluateAll((boxes) =>
      boxes
        .map((box) => box.getBoundingClientRect())
        .map((r) => ({ x: r.x + r.width / 2, y: r.y + r.height / 2 })),
    );
}

/** What the panel says before and after each of `presses` presses of `key`, with nothing folded away. */
function walk(key, presses) {
  const inPage = ([key, presses]) =>
    Array.from({ length: presses + 1 }, (_, done) => {
      if (done) dispatchEvent(new KeyboardEvent("keydown", { key }));
      for (let more; (more = document.querySelector("#panel .more"));) more.click();
      const all = (selector) => [...document.querySelectorAll(selector)].map((found) => found.textContent);
      const [moves, transit] = ["#moves > div, .effect", "#transit b"].map(all);
      // The text tells of a disk by its writes alone.
      const changes = [...document.querySelectorAll("#changes > div:has(del)")].filter(
        (line) => !line.textContent.startsWith("disk of "),
      );
      const [old, changed] = ["del", "ins"].map((tag) =>
        changes.map((line) => line.querySelector(tag).textContent),
      );
      return { moves, old, changed, transit, state: all(".card") };
    });
  return page.evaluate(inPage, [key, presses]);
}

test("every step of every corpus trace agrees with the text and the ITF, forwards and backwards", async () => {
  assert.ok(traces.corpus.length > 0);
  for (const path of traces.corpus) {
    const { states, "#meta": meta } = JSON.parse(traces.show(path, "itf"));
    const name = ({ "#bigint": process }) => meta.processes?.split(", ")[process] ?? `p${process}`;
    const paragraphs = traces.show(path, "text").split(/^ {0,4}\d+ /m);
    await open(path, "#step=0");
    const forwards = await walk("ArrowRight", states.length - 1);
    forwards.forEach(({ moves, old, changed, transit }, at) => {
      const where = `${path}, step ${at}`;
      assert.equal(moves.join("; "), states[at]["#meta"].action ?? "", where);
      const channels = (states[at].messages ?? []).map(({ from, to }) => `${name(from)}→${name(to)}`);
      assert.deepEqual(transit.toSorted(), channels.sort(), where);
      const pieces = changed.flatMap((value, index) => `${old[index]} -> ${value}`.split(/(?:, )?…(?:, )?/));
      for (const piece of pieces) assert.ok(paragraphs[at].includes(piece), `${where}: ${piece}`);
      assert.equal(changed.length, at ? paragraphs[at].split("\n\n")[0].split(" -> ").length - 1 : 0, where);
    });
    assert.deepEqual((await walk("ArrowLeft", states.length - 1)).reverse(), forwards, path);
  }
});

test("calls that cannot be put in order are a timeline, and each leads to its return", async () => {
  await open(traces.corpus.find((path) => path.endsWith("stale-read.ron")));
  assert.deepEqual(await texts("#calls b"), ["client0"]);
  assert.deepEqual(await texts(".call.failing"), ["calls Get(0) and returns Found(none)"]);
  assert.deepEqual(await texts(".process.blamed .name"), ["client0"]);
  const [put, get] = await Promise.all([0, 1].map((nth) => page.locator(".call").nth(nth).boundingBox()));
  assert.ok(put.x + put.width <= get.x);
  await page.locator(".call").first().click();
  await page.waitForFunction(() => document.querySelector(".effect")?.textContent === "client0 returns Done");
  await open(traces.livelock());
  assert.ok(await page.locator("#calls").isHidden());
});

test("it opens at the failure, and says what fails and why", async () => {
  await open(traces.livelock());
  assert.equal(await step(), 4);
  assert.deepEqual(await texts("#verdict a"), ["At step 4, convergence is violated by a fair loop"]);
  assert.match((await texts("#verdict dd")).join("|"), /exactly one privilege.*\|.*steps 2 to 4 repeat/);
  assert.deepEqual(await texts(".row.failing .number"), ["4"]);
});

test("the keys step, and a loop is marked and goes round", async () => {
  await open(traces.livelock());
  assert.deepEqual(await texts(".row.looping .number"), ["2", "3", "4"]);
  const expected = { ArrowRight: 2, j: 3, l: 1, Home: 0, ArrowLeft: 0, PageDown: 4, k: 3, PageUp: 0, End: 4 };
  for (const [key, reached] of Object.entries(expected)) assert.equal(await stepAfter(key), reached, key);
  await page.keyboard.press("Space");
  await page.waitForFunction(() => document.getElementById("slider").value === "1");
});

test("a link leads to its step", async () => {
  await open(traces.livelock(), "#step=2");
  assert.equal(await stepAfter("ArrowRight"), 3);
  await page.waitForURL(/#step=3$/);
  await page.click("#link");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), page.url());
  await open(traces.livelock(), "#step=99");
  assert.equal(await step(), 4);
});

test("the RON comes back out, and replays", async () => {
  const path = traces.livelock();
  await open(path);
  await page.click("#open-ron");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save-ron")]);
  assert.equal(download.suggestedFilename(), "dijkstra-k.ron");
  const ron = readFileSync(await download.path(), "utf8");
  assert.deepEqual(await texts("#ron-text"), [ron]);
  assert.equal(traces.show(traces.scratchFile(ron, "ron"), "text"), traces.show(path, "text"));
});

test("a ring is round, and shows the daemon's subset and what it changed", async () => {
  await open(traces.ring([0, 0, 5, 5, 5, 7, 7, 7, 7, 7, 7, 7], 12, 3), "#step=1");
  assert.deepEqual(await texts(".process.moved .name"), ["p2", "p5"]);
  assert.deepEqual(await texts("#changes > div"), ["p2 5 → 0", "p5 7 → 5"]);
  const points = await places();
  const centre = { x: (points[0].x + points[6].x) / 2, y: (points[0].y + points[6].y) / 2 };
  const radii = points.map(({ x, y }) => Math.hypot(x - centre.x, y - centre.y));
  assert.ok(radii[0] > 200 && radii.every((radius) => Math.abs(radius - radii[0]) < 1), `${radii}`);
});

test("a tree hangs from its root", async () => {
  await open(traces.trace({ model: "ssmutex", params: "parents: [0, 0, 1, 1], start: Clean", steps: [] }));
  const [root, left, right, first, second] = await places();
  assert.ok(root.y < left.y && left.y === right.y && left.y < first.y && first.y === second.y);
  assert.ok(first.x < left.x && left.x < second.x && left.x < root.x && root.x < right.x);
});

test("a click goes to a step or pins a process, whose steps the brackets visit", async () => {
  await open(traces.ring([0, 0, 0], 3, 7));
  await page.click('.row[data-step="1"]');
  await page.click('[data-process="2"]');
  assert.deepEqual(await texts(".card.pinned h3"), ["p2"]);
  assert.deepEqual(
    [await step(), await stepAfter("]"), await stepAfter("]"), await stepAfter("[")],
    [1, 3, 6, 3],
  );
});

test("a duplicate forks, a loss is crossed out, and what is in transit stands out", async () => {
  await open(traces.faultyNetwork(), "#step=2");
  assert.deepEqual(await texts(".fork"), ["×2"]);
  assert.equal(await count('.message.transit.copy .shaft:not([d=""])'), 1);
  assert.equal(await count(".message.lost"), 0);
  await page.keyboard.press("ArrowRight");
  assert.equal(await count('.message.lost .cross:not([d=""])'), 1);
  assert.match((await texts(".message.lost text")).join(), /\(lost\)$/);
});

test("a long queue that grows shows only what was added", async () => {
  const requests = [1, 2, 3, 4, 5].flatMap((from) => [
    `Input(${from}, RequestEvent(1))`,
    `Deliver(from: ${from}, to: 0)`,
  ]);
  const steps = ["Input(0, RequestEvent(0))", ...requests];
  await open(traces.trace({ model: "tqgmx", params: "processes: 6, coterie: Singleton", steps }), "#step=11");
  assert.match((await texts("#changes > div")).join("\n"), /\[…\] → \[…, \(process: p5[^()]*\)\]$/m);
});

test("markup in a trace stays text", async () => {
  await open(traces.hostile());
  assert.ok((await texts("#verdict dd")).at(-1).includes(traces.HOSTILE));
  assert.equal(await count("img"), 0);
});

test("markup in a model's names, labels and values stays text", async () => {
  // No bundled model has such names, so they are put into the page's data.
  const kept = new Set(["layout", "ron"]);
  const spoil = (key, value) => (typeof value === "string" && !kept.has(key) ? `<img>../${value}` : value);
  const spoilt = (json) => JSON.stringify(JSON.parse(json, spoil)).replaceAll("<", "\\u003c");
  const global = traces.trace({ model: "two-phase-commit", params: "", steps: ["Prepare(0)"] });
  for (const path of [traces.faultyNetwork(), traces.livelock(), global]) {
    await visit(traces.show(path, "html").replace(/(?<=id="story">)[^<]*/, spoilt), "#step=1");
    assert.match((await texts("#moves"))[0], /^<img>/);
    assert.equal(await count("img"), 0);
  }
  await page.click("#open-ron");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save-ron")]);
  assert.equal(download.suggestedFilename(), "img-two-phase-commit.ron");
});

for (const [name, make] of Object.entries({ ring: traces.busyRing, network: traces.busyNetwork })) {
  test(`a ${name} of 64 processes and 10,000 steps draws only what is in view`, async (t) => {
    const html = traces.show(make(10_000), "html");
    await visit(html, "#step=5000");
    const times = await page.evaluate(async () => {
      const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      const press = async (key) => {
        const start = performance.now();
        dispatchEvent(new KeyboardEvent("keydown", { key }));
        await painted();
        return Math.round(performance.now() - start);
      };
      await painted();
      const [load, steps] = [Math.round(performance.now()), []];
      while (steps.length < 21) steps.push(await press("ArrowRight"));
      await press("Home");
      return { load, step: steps.sort((a, b) => a - b)[10], startToEnd: await press("End") };
    });
    t.diagnostic(`${(html.length / 1e6).toFixed(1)} MB; milliseconds: ${JSON.stringify(times)}`);
    assert.deepEqual(await texts(".row.current .number"), ["10000"]);
    await page.keyboard.press("0");
    assert.equal(await count(".process"), 64);
    assert.ok((await count("*")) < 3000);
  });
}
