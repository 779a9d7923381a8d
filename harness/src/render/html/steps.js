// The list of steps. Only the rows in view exist, and the sequence diagram lines up with them.

const ROW = 36;
const HEAD = 58;

class Steps {
  /** How many pixels are scrolled out at the top. */
  top = 0;
  height = 0;
  /** Messages that never arrive end below the last step. */
  #rows = lastStep + 2;

  constructor() {
    byId("steps").style.cssText = `--row: ${ROW}px; --head: ${HEAD}px`;
  }

  measure() {
    this.height = byId("steps").clientHeight;
    this.scroll(0);
  }

  /** The middle of a row. @param {number} step */
  y(step) {
    return HEAD + (step + 0.5) * ROW - this.top;
  }

  /** The first and the last step in view. */
  visible() {
    const first = Math.floor(this.top / ROW);
    return [first, Math.min(lastStep, first + Math.ceil((this.height - HEAD) / ROW))];
  }

  /** @param {number} pixels */
  scroll(pixels) {
    this.top = clamp(this.top + pixels, 0, HEAD + this.#rows * ROW - this.height);
  }

  /** Scrolls no further than it takes to show `step` with its neighbours. @param {number} step */
  reveal(step) {
    const [y, margin] = [this.y(step), Math.min(2.5 * ROW, (this.height - HEAD) / 2)];
    this.scroll(y - clamp(y, HEAD + margin, this.height - margin));
  }

  /** @param {Cursor} cursor */
  draw(cursor) {
    const [first, last] = this.visible();
    const rows = Array.from({ length: last - first + 1 }, (_, at) => this.#row(first + at, cursor.step));
    byId("rows").replaceChildren(...rows);
  }

  /** @param {number} step @param {number} now */
  #row(step, now) {
    const { acts, changes, fault } = story.frames[step];
    const words = acts
      .slice(0, 8)
      .map((index) => story.acts[index].words)
      .join("; ");
    const kinds = {
      current: step === now,
      future: step > now,
      looping: isLooping(step),
      failing: isFailing(step),
    };
    const row = element(
      "div",
      classes({ row: true, fault, ...kinds }),
      element("span", "number", String(step)),
      element(
        "span",
        "words",
        step === 0 ? "start" : acts.length > 1 ? `${acts.length} moves: ${words}` : words,
      ),
    );
    if (story.layout === "global") {
      const each = changes.slice(0, 8).map((index) => story.changes[index]);
      const effects = each.map(({ path, value }) => `${path && `${path} = `}${textOf(value, 200)}`);
      row.append(element("span", "effects", effects.join("; ")));
    }
    if (isLooping(step) && step === lastStep) row.append(element("span", "tag", `↺ ${story.loopStart}`));
    else if (step - 1 === story.loopStart) row.append(element("span", "tag", "loop"));
    row.style.top = `${this.y(step) - ROW / 2}px`;
    row.dataset.step = String(step);
    row.title = words;
    return row;
  }
}
