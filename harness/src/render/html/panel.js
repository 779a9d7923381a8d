// The panel beside the diagram: this step's moves, what it changed, and the state after it.

/** @param {Cursor} cursor */
function drawPanel(cursor) {
  const { step } = cursor;
  const { fault, reached = [], effects = [] } = story.frames[step];
  const [acts, changes] = [actsOf(step), cursor.changes()];
  const subset = acts.length > 1 && `${acts.length} moves`;
  const title = [step ? `Step ${step}` : "Start", subset, fault && "fault", isLooping(step) && "in the loop"];
  const moves = capped(acts.length, 6, (at) => element("div", "", acts[at].words));
  const witnesses = reached.map((index) => story.texts[index]).join(", ");
  byId("panel").replaceChildren(
    ...section("moves", title.filter(Boolean).join(" · "), step ? moves : "The initial state"),
    capped(effects.length, 10, (at) => element("div", "effect", story.effects[effects[at]])),
    ...(witnesses ? [element("div", "aside", `reaches ${witnesses}`)] : []),
    ...(step
      ? section(
          "changes",
          "Changed",
          listOrNone(changes.length, (at) => changeLine(changes[at])),
        )
      : []),
    ...(story.layout === "network" ? transitSection(step) : []),
    ...stateSection(cursor),
  );
}

/** @param {string} id @param {string} title @param {Child} content */
function section(id, title, content) {
  const body = element("div", "", content);
  body.id = id;
  return [element("h2", "", title), body];
}

/** @param {number} count @param {(index: number) => Child} make */
function listOrNone(count, make) {
  return count ? capped(count, 10, make) : element("div", "aside", "nothing");
}

/** @param {Change & {old: Outline}} change */
function changeLine({ part, path, old, value }) {
  const owner = story.parts.length > 1 || !path ? [element("b", "", story.parts[part].name), " "] : [];
  const [before, after] = differing(old, value).map((shown) => valueNode(shown));
  return element(
    "div",
    "",
    ...owner,
    path && `${path} `,
    element("del", "", before),
    " → ",
    element("ins", "", after),
  );
}

/** @param {number} step */
function transitSection(step) {
  /** @type {number[]} */
  const ids = [];
  story.messages.forEach((message, id) => isInTransit(message, step) && ids.push(id));
  const line = (/** @type {number} */ at) => {
    const [from, to, , sent, copied] = story.messages[ids[at]];
    const since = element("span", "aside", copied === null ? ` sent at ${sent}` : ` copied at ${copied}`);
    return element(
      "div",
      "",
      element("b", "", `${nameOf(from)}→${nameOf(to)}`),
      ` ${messageLabel(ids[at], step)}`,
      since,
    );
  };
  return section(
    "transit",
    ids.length ? `In transit · ${ids.length}` : "In transit",
    listOrNone(ids.length, line),
  );
}

/** The pinned process comes first, then those that the failure names, then those that moved. @param {Cursor} cursor */
function stateSection(cursor) {
  const [movers, places] = [cursor.movers(), cursor.changedPlaces()];
  const leading = [cursor.pinned, ...(isFailing(cursor.step) ? blamed : []), ...movers.keys()];
  const first = leading.flatMap((process) => (process === null ? [] : (partOf.get(process) ?? [])));
  const order = [...new Set([...first, ...places.keys(), ...story.parts.keys()])];
  const card = (/** @type {number} */ at) => {
    const { name, process } = story.parts[order[at]];
    const label = process === null ? "" : processLabel(process, cursor.step);
    const variables = variablesOf(cursor.values[order[at]], places.get(order[at]) ?? []);
    const rows = variables.flatMap((variable) => [
      element("dt", "", variable.name),
      element("dd", "", valueNode(variable.value, variable.places)),
    ]);
    const kinds = process === null ? {} : { moved: movers.has(process), pinned: cursor.pinned === process };
    const heading = element(
      "h3",
      "",
      name,
      ...(label ? [element("span", `label ${tint(label)}`, label)] : []),
    );
    return element("div", classes({ card: true, ...kinds }), heading, element("dl", "", ...rows));
  };
  return section("state", "State", capped(order.length, 8, card));
}
