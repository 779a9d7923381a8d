// The story as data.rs writes it, and a cursor that moves through its states.

/** @typedef {string | [open: string, close: string, items: Outline[], names: string[]]} Outline */
/** @typedef {{name: string, process: number | null, value: Outline}} Part */
/** @typedef {{process: number | null, words: string}} Act */
/** @typedef {{part: number, positions: number[], path: string, value: Outline}} Change */
/** @typedef {[from: number, to: number, label: number, sent: number, copied: number | null,
 *   ended: number | null, lost: boolean]} Message */
/** @typedef {{acts: number[], changes: number[], fault?: boolean, taken?: number, reached?: number[],
 *   effects?: number[],
 *   labels?: [process: number, text: number][], renumbered?: [message: number, text: number][]}} Frame */
/** @typedef {{model: string, settings: string[], layout: "global" | "network" | "graph", processes: number,
 *   edges: [number, number][], fails: boolean, verdict: string, remarks: [string, string][],
 *   loopStart: number | null, parts: Part[], frames: Frame[], messages: Message[], texts: string[],
 *   acts: Act[], effects: string[], changes: Change[], names: string[], calls: Call[], ron: string}} Story */
/** @typedef {[process: number, words: string, began: number, ended: number]} Call */
/** @typedef {{step: number, text: string}} Spell A label, and the step from which it holds. */

/** @type {Story} */
const story = JSON.parse(byId("story").textContent ?? "");
const lastStep = story.frames.length - 1;

/** @param {number} process */
const nameOf = (process) => story.names[process] ?? `p${process}`;
/** @param {number} step */
const actsOf = (step) => story.frames[step].acts.map((index) => story.acts[index]);
/** @param {number} step */
const isLooping = (step) => story.loopStart !== null && step > story.loopStart;
/** @param {number} step */
const isFailing = (step) => story.fails && step === lastStep;
/** @param {Message} message @param {number} step */
const isInTransit = (message, step) => (message[4] ?? message[3]) <= step && step < (message[5] ?? Infinity);

/** For each process, the position of its part of the state. */
const partOf = new Map(story.parts.map((part, index) => [part.process, index]));

/** The processes that the explanation of the failure names. */
const blamed = new Set(
  story.remarks
    .filter(([heading]) => heading === "found")
    .flatMap(([, text]) => [...text.matchAll(/\b([a-z_]+)(\d+)\b/g)])
    .map(([name, role, number]) => (role === "p" ? Number(number) : story.names.indexOf(name)))
    .filter((process) => process >= 0),
);

/** @type {Spell[][]} The labels of each process, in order. */
const spells = Array.from({ length: story.processes }, () => [{ step: -1, text: "" }]);
/** @type {Map<number, Spell[]>} The later labels of the messages that the model renumbered. */
const relabelled = new Map();
/** @type {Map<string, string>} */
const tints = new Map([
  ["", "tint0"],
  ["down", "down"],
  ["stopped", "down"],
  ["paused", "down"],
]);

story.frames.forEach(({ labels = [], renumbered = [] }, step) => {
  for (const [process, index] of labels) {
    if (step === 0) spells[process][0].text = story.texts[index];
    else spells[process].push({ step, text: story.texts[index] });
    tint(story.texts[index]);
  }
  for (const [id, index] of renumbered) {
    if (!relabelled.has(id)) relabelled.set(id, [{ step: -1, text: story.texts[story.messages[id][2]] }]);
    relabelled.get(id)?.push({ step, text: story.texts[index] });
  }
});

/** The class that colours a label: one for each first word, the first of them neutral. @param {string} label */
function tint(label) {
  const word = /[\p{L}\p{N}]+/u.exec(label)?.[0] ?? "";
  const seen = tints.size - 4;
  if (!tints.has(word)) tints.set(word, `tint${seen === 0 ? 0 : 1 + ((seen - 1) % 6)}`);
  return tints.get(word) ?? "";
}

/** The position of the spell that holds at `step`. @param {Spell[]} list @param {number} step */
function spellAt(list, step) {
  let [low, high] = [0, list.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (list[middle].step <= step) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** @param {number} process @param {number} step */
function processLabel(process, step) {
  return spells[process][spellAt(spells[process], step)].text;
}

/** @param {number} id @param {number} step */
function messageLabel(id, step) {
  const list = relabelled.get(id);
  return list ? list[spellAt(list, step)].text : story.texts[story.messages[id][2]];
}

/** The state after some step. It keeps what each change replaced, so going back costs as much as going on. */
class Cursor {
  step = 0;
  /** @type {number | null} The process that the reader has picked. */
  pinned = null;
  values = story.parts.map((part) => part.value);
  /** @type {Outline[]} */
  #replaced = [];

  /** @param {number} target */
  seek(target) {
    while (this.step < target) {
      for (const index of story.frames[++this.step].changes) {
        const change = story.changes[index];
        this.#replaced.push(this.#swap(change, copyOf(change.value)));
      }
    }
    while (this.step > target) {
      for (const index of story.frames[this.step--].changes.toReversed()) {
        this.#swap(story.changes[index], /** @type {Outline} */ (this.#replaced.pop()));
      }
    }
  }

  /** What this step changed, with the values before it. */
  changes() {
    const { changes } = story.frames[this.step];
    const first = this.#replaced.length - changes.length;
    return changes.map((index, at) => ({ ...story.changes[index], old: this.#replaced[first + at] }));
  }

  /** For each part that this step changed, the ways to the changes. */
  changedPlaces() {
    const byPart = Map.groupBy(this.changes(), (change) => change.part);
    return new Map([...byPart].map(([part, changes]) => [part, changes.map((change) => change.positions)]));
  }

  /** The processes that moved in this step, each with its move. */
  movers() {
    return new Map(actsOf(this.step).map((act) => [act.process, act.words]));
  }

  /** @param {Change} change @param {Outline} value */
  #swap({ part, positions }, value) {
    let [siblings, at] = [this.values, part];
    for (const position of positions) [siblings, at] = [/** @type {Outline[]} */ (siblings[at][2]), position];
    const old = siblings[at];
    siblings[at] = value;
    return old;
  }
}

/** Steps share their changes, so a value is copied before later ones patch it.
 * @param {Outline} value @returns {Outline} */
function copyOf(value) {
  return typeof value === "string" ? value : [value[0], value[1], value[2].map(copyOf), value[3]];
}
