// The graph of a shared-memory model. The further out the zoom, the less each process shows.

const CARD_WIDTH = 168;
const CARD_LINE = 17;
const CARD_LINES = 6;
/** Smaller than this, a card cannot be read. */
const LEGIBLE_SCALE = 0.72;
/** With more processes than this in view, they are drawn as a few paths and cannot be clicked. */
const CROWD = 600;

class Graph {
  #placed = placeProcesses();
  #lines = story.parts.reduce((most, part) => clamp(variablesOf(part.value, []).length, most, CARD_LINES), 1);
  #cardHeight = 36 + Math.min(this.#lines, CARD_LINES) * CARD_LINE;
  /** @type {Point} */
  #size = [0, 0];
  /** @type {Point} The point of the placement that is in the middle of the view. */
  #centre = [0, 0];
  /** @type {Point} The pixels of one unit of the placement. */
  #unit = [1, 1];
  /** @type {Point} The pixels that a card and its margins need. */
  #cell = [CARD_WIDTH + 22, this.#cardHeight + 44];
  /** @type {Point[]} The lowest and the highest coordinate, across and down. */
  #bounds = [0, 1].map((axis) =>
    this.#placed.points.reduce(
      ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])],
      [0, 0],
    ),
  );

  /** @param {number} width @param {number} height */
  fit(width, height) {
    this.#size = [width, height];
    const [across, down] = this.#bounds.map(([low, high], axis) =>
      Math.min(Math.max(this.#size[axis] - 56, 1) / (high - low + 1), this.#cell[axis] * 1.35),
    );
    const round = this.#placed.shape === "circle" && story.processes > 8;
    this.#unit = round ? [Math.min(across, down), Math.min(across, down)] : [across, down];
    this.#centre = /** @type {Point} */ (this.#bounds.map(([low, high]) => (low + high) / 2));
  }

  /** @param {number} factor @param {Point} [around] */
  zoom(factor, around = [this.#size[0] / 2, this.#size[1] / 2]) {
    for (const axis of [0, 1]) {
      // Each axis stops by itself, so that a wide and shallow tree spreads out without growing taller.
      const [low, high] = this.#bounds[axis];
      const least = Math.min(this.#size[axis] / (high - low + 1), this.#cell[axis]) / 2;
      const unit = clamp(this.#unit[axis] * factor, least, this.#cell[axis] * 1.6);
      this.#centre[axis] += (around[axis] - this.#size[axis] / 2) * (1 / this.#unit[axis] - 1 / unit);
      this.#unit[axis] = unit;
    }
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    [dx, dy].forEach((pixels, axis) => {
      this.#centre[axis] = clamp(this.#centre[axis] + pixels / this.#unit[axis], ...this.#bounds[axis]);
    });
  }

  /** Goes to a process that moves, unless one is in view. @param {Cursor} cursor */
  follow(cursor) {
    const movers = [...cursor.movers().keys()].filter((process) => process !== null);
    if (movers.length && !movers.some((process) => this.#inView(this.#at(process), 0))) {
      this.#centre = [...this.#placed.points[movers[0]]];
    }
  }

  /** @param {Cursor} cursor @returns {Node[]} */
  draw(cursor) {
    const points = this.#placed.points.map((_, process) => this.#at(process));
    const shown = [...points.keys()].filter((process) => this.#inView(points[process], CARD_WIDTH));
    const crossing = story.edges.filter(([a, b]) =>
      [0, 1].every((axis) => {
        const ends = [points[a][axis], points[b][axis]];
        return Math.max(...ends) >= 0 && Math.min(...ends) <= this.#size[axis];
      }),
    );
    const d = crossing.map(([a, b]) => `M${points[a]}L${points[b]}`).join("");
    const [edges, movers, places] = [
      shape("path", { class: "edges", d }),
      cursor.movers(),
      cursor.changedPlaces(),
    ];
    if (shown.length > CROWD) return [edges, ...this.#crowd(shown, points, cursor, movers)];
    const scale = Math.min(this.#unit[0] / this.#cell[0], this.#unit[1] / this.#cell[1]);
    const nodes = shown.map((process) => {
      const part = partOf.get(process);
      const value = part === undefined ? "" : cursor.values[part];
      const node =
        scale >= LEGIBLE_SCALE
          ? this.#card(process, cursor, movers.get(process), variablesOf(value, places.get(part ?? -1) ?? []))
          : this.#chip(process, cursor, movers.has(process), value);
      node.setAttribute(
        "transform",
        `translate(${points[process]}) scale(${scale >= LEGIBLE_SCALE ? scale : 1})`,
      );
      return node;
    });
    return [edges, ...nodes];
  }

  /** @param {number} process @returns {Point} */
  #at(process) {
    const [x, y] = this.#placed.points[process].map(
      (at, axis) =>
        Math.round(((at - this.#centre[axis]) * this.#unit[axis] + this.#size[axis] / 2) * 10) / 10,
    );
    return [x, y];
  }

  /** @param {Point} point @param {number} margin */
  #inView(point, margin) {
    return point.every((at, axis) => at >= -margin && at <= this.#size[axis] + margin);
  }

  /** A process with its variables, and over it the move that it made.
   * @param {number} process @param {Cursor} cursor @param {string | undefined} move
   * @param {ReturnType<typeof variablesOf>} variables */
  #card(process, cursor, move, variables) {
    const [top, inner] = [-this.#cardHeight / 2, CARD_WIDTH / 2 - 10];
    const card = processGroup(
      process,
      cursor,
      move !== undefined,
      box("box", 0, 0, CARD_WIDTH, this.#cardHeight, 10),
    );
    card.append(
      shape("text", { class: "name start", x: -inner, y: top + 18 }, nameOf(process)),
      shape(
        "text",
        { class: "caption end", x: inner, y: top + 18 },
        clip(processLabel(process, cursor.step), inner * 2 - 40),
      ),
    );
    // Where not all fit, those that changed come first.
    const changedFirst = variables.toSorted(
      (a, b) => Math.sign(b.places.length) - Math.sign(a.places.length),
    );
    const lines = variables.length > this.#lines ? changedFirst.slice(0, this.#lines) : variables;
    lines.forEach(({ name, value, places }, line) => {
      const y = top + 38 + line * CARD_LINE;
      if (places.length) card.append(box("highlight", 0, y, inner * 2 + 8, CARD_LINE - 1, 4));
      const text = clip(`${name && `${name}: `}${textOf(value, 40)}`, inner * 2 + 6);
      card.append(shape("text", { class: "variable start", x: -inner, y }, text));
    });
    if (move !== undefined) {
      const text = clip(move.replace(/^p\d+:? /, ""), CARD_WIDTH);
      const kinds = classes({ badge: true, fault: story.frames[cursor.step].fault });
      card.append(
        box(kinds, 0, top - 5, text.length * GLYPH + 16, 20, 10),
        shape("text", { y: top - 5 }, text),
      );
    }
    return card;
  }

  /** A process with as much as fits of its name and label.
   * @param {number} process @param {Cursor} cursor @param {boolean} moved @param {Outline} value */
  #chip(process, cursor, moved, value) {
    const [width, height] = [clamp(this.#unit[0] * 0.9, 6, 110), clamp(this.#unit[1] * 0.75, 6, 42)];
    const side = Math.min(width, height);
    const captioned = width >= 44 && height >= 34;
    const outline = captioned ? box("box", 0, 0, width, height, 8) : box("box", 0, 0, side, side, side / 2);
    const chip = processGroup(process, cursor, moved, outline);
    if (captioned) {
      const caption = clip(processLabel(process, cursor.step) || textOf(value, 20), width);
      chip.append(
        shape("text", { class: "name", y: -8 }, nameOf(process)),
        shape("text", { class: "caption", y: 9 }, caption),
      );
    } else if (side >= 15) {
      const style = `font-size: ${Math.min(side / 2, 13)}px`;
      // A ring has room for the number outside, which leaves the inside to a short value.
      const inside = this.#placed.shape === "circle" && typeof value === "string" && value.length <= 2;
      chip.append(shape("text", { style }, inside ? value : String(process)));
      if (inside) {
        const point = this.#placed.points[process];
        const [x, y] = point.map((at) => (at / Math.hypot(...point)) * (side / 2 + 13));
        chip.append(shape("text", { class: "number", style, x, y }, nameOf(process)));
      }
    }
    return chip;
  }

  /** @param {number[]} shown @param {Point[]} points @param {Cursor} cursor @param {Map<number | null, string>} movers */
  #crowd(shown, points, cursor, movers) {
    const alike = Map.groupBy(shown, (process) =>
      movers.has(process) ? "moved" : tint(processLabel(process, cursor.step)),
    );
    const layers = [...alike].sort(([a], [b]) => Number(a === "moved") - Number(b === "moved"));
    return layers.map(([kind, processes]) => {
      const d = processes.map((process) => `M${points[process]}h0`).join("");
      return shape("path", { class: `crowd ${kind}`, d });
    });
  }
}
