// A process as both diagrams show it.

/** A group that is tinted by the process's label, outlined by its part in this step, and pins it when clicked.
 * @param {number} process @param {Cursor} cursor @param {boolean} moved @param {SVGElement} outline */
function processGroup(process, cursor, moved, outline) {
  const label = processLabel(process, cursor.step);
  const kinds = {
    moved,
    blamed: isFailing(cursor.step) && blamed.has(process),
    pinned: cursor.pinned === process,
  };
  const attributes = { class: `process ${tint(label)} ${classes(kinds)}`, "data-process": process };
  return shape("g", attributes, shape("title", {}, `${nameOf(process)} ${label}`), outline);
}
