// The sequence diagram: a lifeline for each process, and an arrow from each sending to its delivery.

/** @typedef {[x: number, y: number]} Point */
/** @typedef {{count: number, shaft: string, tip: string, cross: string, labels: Node[]}} Strokes */

/** Below this width a column has no room for words. */
const LEGIBLE_COLUMN = 60;
/** More like messages than this in view are drawn faint, or they would hide all else. */
const THICKET = 40;

class Sequence {
  #steps;
  #width = 0;
  #column = 0;
  /** How many pixels are scrolled out at the left. */
  #left = 0;
  /** For each duplicate, the message that it was copied from. */
  #origins = new Map();

  /** @param {Steps} steps */
  constructor(steps) {
    this.#steps = steps;
    story.messages.forEach(([, , , , copied], id) => {
      if (copied !== null) this.#origins.set(id, story.frames[copied].taken);
    });
  }

  /** @param {number} width @param {number} _height @param {boolean} whole Whether to fit at any cost. */
  fit(width, _height, whole) {
    this.#width = width;
    this.#column = clamp(width / story.processes, whole ? 0 : 96, 340);
    this.pan(0, 0);
  }

  /** @param {number} factor @param {Point} [around] */
  zoom(factor, [x] = [this.#width / 2, 0]) {
    const column = clamp(this.#column * factor, Math.min(this.#width / story.processes, 96), 600);
    this.#left = ((this.#left + x) * column) / this.#column - x;
    this.#column = column;
    this.pan(0, 0);
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    const hidden = this.#column * story.processes - this.#width;
    this.#left = hidden < 0 ? hidden / 2 : clamp(this.#left + dx, 0, hidden);
    this.#steps.scroll(dy);
  }

  /** Brings the sender into view, and then the process that moves. @param {Cursor} cursor */
  follow(cursor) {
    const { taken } = story.frames[cursor.step];
    const involved = taken === undefined ? cursor.movers().keys() : story.messages[taken].slice(0, 2);
    for (const process of involved) {
      if (typeof process !== "number") continue;
      const [x, margin] = [this.#x(process), Math.min(this.#column * 1.5, this.#width / 2)];
      this.pan(x - clamp(x, margin, this.#width - margin), 0);
    }
  }

  /** @param {Cursor} cursor @returns {Node[]} */
  draw(cursor) {
    const [first, last] = this.#steps.visible();
    const rows = Array.from({ length: last - first + 1 }, (_, at) => first + at);
    const leftmost = Math.max(0, Math.floor(this.#left / this.#column));
    const count = Math.min(story.processes - leftmost, Math.ceil(this.#width / this.#column) + 1);
    const columns = Array.from({ length: count }, (_, at) => leftmost + at);
    const movers = cursor.movers();
    return [
      ...rows.flatMap((step) => this.#band(step, cursor.step)),
      ...columns.flatMap((process) => this.#lifeline(process, first, last)),
      ...this.#messages(cursor.step, first, last),
      ...rows.map((step) => this.#events(step, cursor.step)),
      shape("rect", { class: "cover", width: this.#width, height: HEAD }),
      ...columns.map((process) => this.#heading(process, cursor, movers.has(process))),
    ];
  }

  /** @param {number} process */
  #x(process) {
    return (process + 0.5) * this.#column - this.#left;
  }

  /** @param {number} step @param {number} now */
  #band(step, now) {
    const kinds = classes({
      current: step === now,
      looping: isLooping(step) && step !== now,
      failing: isFailing(step),
    });
    return kinds ? [box(`band ${kinds}`, this.#width / 2, this.#steps.y(step), this.#width, ROW, 0)] : [];
  }

  /** @param {number} process @param {number} first @param {number} last */
  #lifeline(process, first, last) {
    const list = spells[process];
    const pieces = [];
    for (let at = spellAt(list, first - 1); at < list.length && list[at].step <= last; at++) {
      const ends = [list[at].step, list[at + 1]?.step ?? Infinity];
      const [top, bottom] = ends.map((step) => clamp(this.#steps.y(step), 0, this.#steps.height));
      pieces.push(
        shape("path", {
          class: `lifeline ${tint(list[at].text)} ${classes({ narrow: this.#column < 24 })}`,
          d: `M${this.#x(process)} ${top}V${bottom}`,
        }),
      );
    }
    return pieces;
  }

  /** @param {number} process @param {Cursor} cursor @param {boolean} moved */
  #heading(process, cursor, moved) {
    const [x, label] = [this.#x(process), processLabel(process, cursor.step)];
    const width = Math.min(this.#column * 0.9, 170);
    const heading = processGroup(
      process,
      cursor,
      moved,
      box("box", x, HEAD / 2, width, HEAD - 14, Math.min(8, width / 3)),
    );
    const captioned = label && this.#column >= LEGIBLE_COLUMN;
    const name = { class: "name", x, y: HEAD / 2 - (captioned ? 9 : 0) };
    const upright =
      width < 30 ? { transform: `rotate(-90 ${x} ${HEAD / 2})`, style: "font-size: 9px" } : null;
    heading.append(shape("text", { ...name, ...upright }, nameOf(process)));
    if (captioned)
      heading.append(shape("text", { class: "caption", x, y: HEAD / 2 + 9 }, clip(label, width)));
    return heading;
  }

  /** A dot for each move, and beside it the label that it leaves. @param {number} step @param {number} now */
  #events(step, now) {
    const [y, { fault, labels = [], taken }] = [this.#steps.y(step), story.frames[step]];
    const group = shape("g", { class: classes({ future: step > now }) });
    for (const [process, index] of step > 0 && this.#column >= LEGIBLE_COLUMN ? labels : []) {
      const text = clip(story.texts[index], this.#column * 0.8);
      const width = text.length * GLYPH + 10;
      // A message's name takes the side that it comes from, and most arrows leave towards the middle.
      const sender = taken === undefined ? story.processes / 2 - 1 : story.messages[taken][0];
      const x = this.#beside(
        process,
        sender === process ? -this.#outward(process) : sender < process ? 1 : -1,
        width,
      );
      if (text)
        group.append(
          box(`pill ${tint(story.texts[index])}`, x, y, width, 18, 9),
          shape("text", { x, y }, text),
        );
    }
    for (const { process } of actsOf(step)) {
      const dot = {
        class: classes({ event: true, current: step === now, fault }),
        cy: y,
        r: step === now ? 6 : 4.5,
      };
      if (process !== null) group.append(shape("circle", { ...dot, cx: this.#x(process) }));
    }
    return group;
  }

  /** The middle of something `width` wide at one `side` of a lifeline, or at the other if only there is room.
   * @param {number} process @param {number} side @param {number} width */
  #beside(process, side, width) {
    const [x, offset] = [this.#x(process), side * (width / 2 + 9)];
    const [left, right] = [Math.min(0, this.#x(-0.5)), Math.max(this.#width, this.#x(story.processes - 0.5))];
    const fitted = clamp(x + offset, left + width / 2, right - width / 2);
    return Math.abs(fitted - x - offset) < 5 ? fitted : x - offset;
  }

  /** The side on which a process's messages to itself run. @param {number} process */
  #outward(process) {
    return process === story.processes - 1 && process > 0 ? -1 : 1;
  }

  /** The line of a message, as pixels. It ends short of a receiver that it never reaches.
   * @param {number} id @returns {Point[]} */
  #course(id) {
    const [from, to, , sent, copied, ended, lost] = story.messages[id];
    const [x0, x1, y1] = [this.#x(from), this.#x(to), this.#steps.y(ended ?? lastStep + 1)];
    const y0 = this.#steps.y(copied ?? sent);
    /** @type {Point} */
    const start = copied === null ? [x0, y0] : pointAt(this.#course(this.#origins.get(id)), y0);
    const arrives = ended !== null && !lost;
    if (from !== to) return [start, [arrives ? x1 : x1 - Math.sign(to - from) * this.#column * 0.2, y1]];
    const lane = x0 + this.#outward(from) * Math.min(22 + (id % 3) * 6, this.#column * 0.4);
    return arrives
      ? [start, [lane, y0 + 12], [lane, y1 - 12], [x0, y1]]
      : [start, [lane, y0 + 12], [lane, y1]];
  }

  /** Messages that look alike share their paths: thousands can cross the view.
   * @param {number} now @param {number} first @param {number} last */
  #messages(now, first, last) {
    /** @type {Map<string, Strokes>} */
    const layers = new Map();
    const [top, bottom] = [HEAD - ROW, this.#steps.height + ROW];
    for (let id = 0; id < story.messages.length; id++) {
      const message = story.messages[id];
      const [, , , sent, copied, ended, lost] = message;
      if ((copied ?? sent) > last) break;
      if ((ended ?? Infinity) < first) continue;
      const course = this.#course(id);
      if (course.every(([x]) => x < -this.#column) || course.every(([x]) => x > this.#width + this.#column))
        continue;
      const transit = isInTransit(message, now);
      const past = ended !== null && ended < now && !lost;
      const kinds = {
        transit,
        past,
        current: ended === now,
        future: (copied ?? sent) > now,
        copy: copied !== null,
      };
      const name = classes({ message: true, ...kinds, lost: lost && !transit });
      const layer = layers.get(name) ?? { count: 0, shaft: "", tip: "", cross: "", labels: [] };
      layers.set(name, layer);
      layer.count++;
      // Dashing a line costs its whole length, also the part that is out of view.
      layer.shaft += `M${course.map(([, y]) => pointAt(course, clamp(y, top, bottom))).join("L")}`;
      const [before, end] = course.slice(-2);
      const dot = transit ? pointAt(course, this.#steps.y(now) + ROW * 0.4) : null;
      if (dot) layer.tip += `M${dot}m-3 0a3 3 0 1 0 6 0a3 3 0 1 0 -6 0`;
      if (copied !== null && copied >= first) layer.labels.push(this.#fork(course[0]));
      if (ended === null || ended > last) continue;
      if (lost) layer.cross += `M${end}m-5 -5l10 10m0 -10l-10 10`;
      else layer.tip += arrowhead(before, end);
      if (this.#column >= LEGIBLE_COLUMN) layer.labels.push(this.#label(id, ended, before, end));
    }
    // What is happening now goes on top.
    const ordered = [...layers].sort(
      ([a], [b]) => Number(a.includes("current")) - Number(b.includes("current")),
    );
    const groups = ordered.map(([name, { count, shaft, tip, cross }]) =>
      shape(
        "g",
        { class: count > THICKET ? `${name} thicket` : name },
        ...Object.entries({ shaft, tip, cross }).map(([part, d]) => shape("path", { class: part, d })),
      ),
    );
    return [...groups, ...ordered.map(([name, { labels }]) => shape("g", { class: name }, ...labels))];
  }

  /** @param {Point} point */
  #fork([x, y]) {
    return shape("text", { class: "fork", x, y }, "×2");
  }

  /** A message is named where it ends: a row has only one of those, so no two names overlap.
   * @param {number} id @param {number} ended @param {Point} before @param {Point} end */
  #label(id, ended, before, [x, y]) {
    const [from, to, , , copied, , lost] = story.messages[id];
    const side = from === to ? this.#outward(to) : Math.sign(from - to);
    const suffix = lost ? " (lost)" : copied === null ? "" : " (copy)";
    const text = clip(messageLabel(id, ended - 1), Math.max(this.#column * 1.2, 220)) + suffix;
    // The name lies along a level arrow, to tell it from the reply. A steep arrow leaves room beside it.
    const degrees = (Math.atan2(y - before[1], Math.abs(x - before[0])) * 180) / Math.PI;
    const along = { x: x + side * 22, y: y - 9, transform: `rotate(${-side * degrees} ${x} ${y})` };
    const at = from === to ? { x: x + side * 38, y } : degrees < 24 ? along : { x: x + side * 20, y: y + 2 };
    return shape("text", { class: side > 0 ? "start" : "end", ...at }, text);
  }
}

/** Where a line that only descends is at the height `y`. @param {Point[]} course @param {number} y @returns {Point} */
function pointAt(course, y) {
  const next = course.findIndex((point) => point[1] >= y);
  if (next <= 0) return course[next < 0 ? course.length - 1 : 0];
  const [[x0, y0], [x1, y1]] = [course[next - 1], course[next]];
  return [x0 + ((x1 - x0) * (y - y0)) / (y1 - y0), y];
}

/** A triangle that stops short of the dot at `to`. @param {Point} from @param {Point} to */
function arrowhead([x0, y0], [x1, y1]) {
  const length = Math.hypot(x1 - x0, y1 - y0) || 1;
  const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
  const corner = (/** @type {number} */ back, /** @type {number} */ aside) =>
    `${x1 - dx * back - dy * aside} ${y1 - dy * back + dx * aside}`;
  return `M${corner(6, 0)}L${corner(14, 3)}L${corner(14, -3)}Z`;
}
