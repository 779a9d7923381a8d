// Values as text and as elements.

/** @typedef {number[][]} Places The ways from a value to those of its parts that have just changed. */

/** The text of `value`, which may stop anywhere past `room` characters.
 * @param {Outline} value @param {number} room @returns {string} */
function textOf(value, room) {
  if (typeof value === "string") return value;
  const [open, close, items, names] = value;
  let text = open;
  for (let at = 0; at < items.length && text.length <= room; at++) {
    text += lead(names, at) + textOf(items[at], room - text.length);
  }
  return text + close;
}

/** What stands before a child. @param {string[]} names @param {number} at */
function lead(names, at) {
  return (at ? ", " : "") + (names.length ? `${names[at]}: ` : "");
}

/** The places within the child at `at`. @param {Places} places @param {number} at */
function within(places, at) {
  return places.filter((way) => way.length === 0 || way[0] === at).map((way) => way.slice(1));
}

/** `value` with its changed parts marked. @param {Outline} value @param {Places} places @returns {Child} */
function valueNode(value, places = []) {
  if (places.some((way) => way.length === 0)) return element("mark", "", valueNode(value));
  if (typeof value === "string") return value;
  const [open, close, items, names] = value;
  const item = (/** @type {number} */ at) =>
    element("span", "", lead(names, at), valueNode(items[at], within(places, at)));
  return element("span", "", open, capped(items.length, 64, item), close);
}

/** A struct's fields, or any other value as one variable without a name.
 * @param {Outline} value @param {Places} places @returns {{name: string, value: Outline, places: Places}[]} */
function variablesOf(value, places) {
  if (typeof value === "string" || value[0] !== "(" || value[3].length === 0)
    return [{ name: "", value, places }];
  return value[3].map((name, at) => ({ name, value: value[2][at], places: within(places, at) }));
}

/** Two long lists without the items at their ends that they share, so that a push reads as one.
 * @param {Outline} old @param {Outline} value @returns {Outline[]} */
function differing(old, value) {
  if (typeof old === "string" || typeof value === "string" || old[0] !== "[" || value[0] !== "[")
    return [old, value];
  const [a, b] = [old[2], value[2]];
  const same = (/** @type {number} */ at) => JSON.stringify(a.at(at)) === JSON.stringify(b.at(at));
  let [head, tail] = [0, 0];
  while (head < Math.min(a.length, b.length) && same(head)) head++;
  while (head + tail < Math.min(a.length, b.length) && same(-1 - tail)) tail++;
  if (head + tail < 3) return [old, value];
  const [before, after] = [head, tail].map((count) => (count ? ["…"] : []));
  return [a, b].map((items) => [
    "[",
    "]",
    [...before, ...items.slice(head, items.length - tail), ...after],
    [],
  ]);
}
