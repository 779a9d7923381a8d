// The calls that cannot be put in order, as a timeline: a bar from each call to its return.

function drawCalls() {
  // Only the order of the ends matters, so they stand evenly apart however many steps lie between them.
  const ends = [...new Set(story.calls.flatMap(([, , began, ended]) => [began, ended]))].sort(
    (a, b) => a - b,
  );
  const processes = [...new Set(story.calls.map(([process]) => process))].sort((a, b) => a - b);
  /** @param {HTMLElement} item @param {number} row @param {string} columns */
  const place = (item, row, columns) => {
    item.style.cssText = `grid-row: ${row}; grid-column: ${columns}`;
    byId("calls").append(item);
  };
  /** @param {string} className @param {string} text @param {number} step */
  const link = (className, text, step) =>
    Object.assign(element("a", className, text), { href: `#step=${step}`, title: text });
  ends.forEach((step, at) => place(link("aside", `step ${step}`, step), 1, String(at + 2)));
  let row = 1;
  for (const process of processes) {
    let busyUntil = Infinity;
    for (const call of story.calls.filter(([caller]) => caller === process)) {
      const [, words, began, ended] = call;
      if (began <= busyUntil) place(element("b", "", nameOf(process)), ++row, "1");
      const columns = `${ends.indexOf(began) + 2} / ${ends.indexOf(ended) + 3}`;
      place(link(classes({ call: true, failing: call === story.calls.at(-1) }), words, ended), row, columns);
      busyUntil = ended;
    }
  }
  byId("calls").style.gridTemplateColumns = `max-content repeat(${ends.length}, minmax(0, 1fr))`;
  byId("calls").hidden = !story.calls.length;
}
