// Building elements. Strings only ever become text nodes, so nothing in a story is read as markup.

/** @typedef {Node | string} Child */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} className @param {...Child} children */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {...Child} children */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** A rounded rectangle around a point.
 * @param {string} className @param {number} x @param {number} y
 * @param {number} width @param {number} height @param {number} rx */
function box(className, x, y, width, height, rx) {
  return shape("rect", { class: className, x: x - width / 2, y: y - height / 2, width, height, rx });
}

/** The names whose condition holds. @param {Record<string, boolean | undefined>} conditions */
function classes(conditions) {
  return Object.keys(conditions)
    .filter((name) => conditions[name])
    .join(" ");
}

/** @param {number} value @param {number} low @param {number} high */
function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/** Measuring each text would force a layout, so diagrams reckon with this mean width of a character. */
const GLYPH = 7;

/** As much of `text` as fits in `width` pixels. @param {string} text @param {number} width */
function clip(text, width) {
  const room = Math.floor(width / GLYPH);
  return text.length <= room ? text : `${text.slice(0, Math.max(room - 1, 0))}…`;
}

/** The first `limit` of `count` items, and a button for more: a state can have thousands of parts.
 * @param {number} count @param {number} limit @param {(index: number) => Child} make @param {number} [from]
 * @returns {DocumentFragment} */
function capped(count, limit, make, from = 0) {
  const made = new DocumentFragment();
  const end = Math.min(count, from + limit);
  for (let index = from; index < end; index++) made.append(make(index));
  if (end < count) {
    const more = element("button", "more", `${count - end} more`);
    more.onclick = () => more.replaceWith(capped(count, limit * 4, make, end));
    made.append(more);
  }
  return made;
}
