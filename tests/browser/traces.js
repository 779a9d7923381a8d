// The traces under test, and the schedfuzz binary that shows them.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const scratch = mkdtempSync(join(tmpdir(), "schedfuzz-browser-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
let files = 0;

/** Syntax of HTML, Mermaid and Markdown. */
export const HOSTILE = `</script><img src=x onerror=alert(1)>"'; #35; &lt; %%{init:{}}%% \`\`\` $$x$$ **b** style:#1;`;

const corpusFolder = fileURLToPath(new URL("../../corpus", import.meta.url));
/** The path of every trace in the corpus. */
export const corpus = readdirSync(corpusFolder, { recursive: true })
  .filter((name) => name.endsWith(".ron"))
  .sort()
  .map((name) => join(corpusFolder, name));

/** Writes `text` to a new temporary file, and gives its path. */
export function scratchFile(text, extension) {
  const path = join(scratch, `${++files}.${extension}`);
  writeFileSync(path, text);
  return path;
}

/** Runs schedfuzz, and throws unless it exits with 0. */
export function schedfuzz(...args) {
  return execFileSync(process.env.SCHEDFUZZ, args, { encoding: "utf8", maxBuffer: 1 << 30 });
}

export function show(path, format) {
  return schedfuzz("show", path, "--format", format);
}

/** A trace file. Unless told otherwise it checks nothing, and so passes. */
export function trace({ model, params, start = [], steps, properties = [], ending = "outcome: Pass" }) {
  const head = `format: 1, model: "${model}", params: (${params}), properties: ${JSON.stringify(properties)}`;
  return scratchFile(`(${head}, start: {${start}}, steps: [\n${steps.join(",\n")}\n], ${ending})`, "ron");
}

/** Dijkstra's K-state ring from `counters`, with every enabled process moving in every step. */
export function ring(counters, k, length, rest = {}) {
  const start = counters.map((counter, process) => `"p${process}.counter": ${counter}`);
  const steps = Array.from({ length }, () => {
    const next = counters.map((own, at) => (at ? counters[at - 1] : (own + (own === counters.at(-1))) % k));
    const moves = next.flatMap((value, at) =>
      value === counters[at] ? [] : `Fire(${at}, ${at ? "Copy" : "Count"})`,
    );
    counters = next;
    return `[${moves}]`;
  });
  return trace({
    model: "dijkstra-k",
    params: `processes: ${counters.length}, k: ${k}`,
    start,
    steps,
    ...rest,
  });
}

/** A ring of four with too few values: steps 2 to 4 repeat for ever. */
export function livelock() {
  return ring([0, 2, 1, 0], 3, 4, {
    properties: ["convergence"],
    ending: `loop_start: 1, outcome: Loop("convergence")`,
  });
}

/** A ring of 64 with so few values that all its processes keep moving. */
export function busyRing(length) {
  return ring(
    Array.from({ length: 64 }, (_, at) => (63 - at) % 3),
    3,
    length,
  );
}

/** A trace whose recorded outcome is `HOSTILE`. Every format quotes that. */
export function hostile() {
  return ring([0, 0, 0], 3, 2, { ending: `outcome: Panic(${JSON.stringify(HOSTILE)})` });
}

/** A TQGMX request that is duplicated at step 2. Step 3 loses the original, and step 4 delivers the copy. */
export function faultyNetwork() {
  const fates = ["Duplicate", "Lose", "Deliver"].map((fate) => `${fate}(from: 1, to: 0)`);
  const params = "processes: 3, coterie: Singleton, losses: 1, duplicates: 1";
  return trace({ model: "tqgmx", params, steps: ["Input(1, RequestEvent(0))", ...fates] });
}

/** Raft on 64 servers, which win elections in turn. Half of the heartbeats stay in transit. */
export function busyNetwork(length) {
  const steps = [];
  for (let term = 1; steps.length < length; term++) {
    const leader = term % 64;
    const others = [...Array(64).keys()].filter((server) => server !== leader);
    const deliver = (from, to, kind) => `Deliver(from: ${from}, to: ${to}, msg: ${kind}(${term}))`;
    steps.push(
      `Timeout(${leader}, ElectionTimeout)`,
      ...others.map((server) => deliver(leader, server, "RequestVote")),
      ...others.map((server) => deliver(server, leader, "Vote")),
      ...others.filter((server) => server % 2).map((server) => deliver(leader, server, "Heartbeat")),
    );
  }
  const params = "processes: 64, channels: Unordered, timeouts: 255";
  return trace({ model: "raft-election", params, steps: steps.slice(0, length) });
}
