// Where the processes of a graph stand. A unit is the room of one process, across and down.

/** Trees hang from process 0, chains wind in rows, and a ring or any other graph stands in a circle.
 * @returns {{shape: "chain" | "tree" | "circle", points: Point[]}} */
function placeProcesses() {
  const count = story.processes;
  /** @type {number[][]} */
  const neighbours = Array.from({ length: count }, () => []);
  for (const [a, b] of story.edges) {
    neighbours[a].push(b);
    neighbours[b].push(a);
  }
  const { order, parents } = depthFirst(neighbours);
  const connected = order.length === count;
  const unbranched = connected && neighbours.every((list) => list.length <= 2);
  if (connected && story.edges.length === count - 1) {
    if (unbranched && neighbours[0].length <= 1)
      return { shape: "chain", points: alongOrder(order, windingPoint) };
    return { shape: "tree", points: treePoints(order, parents) };
  }
  return { shape: "circle", points: alongOrder(unbranched ? order : [...neighbours.keys()], circlePoint) };
}

/** The processes that 0 reaches, each before those below it. It does not recurse: a tree can be deep.
 * @param {number[][]} neighbours */
function depthFirst(neighbours) {
  /** @type {Map<number, number>} */
  const parents = new Map();
  const stack = neighbours.length ? [[0, -1]] : [];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [process, parent] = next;
    if (parents.has(process)) continue;
    parents.set(process, parent);
    for (const child of neighbours[process].toReversed()) stack.push([child, process]);
  }
  return { order: [...parents.keys()], parents };
}

/** @param {number[]} order @param {(position: number, count: number) => Point} point */
function alongOrder(order, point) {
  /** @type {Point[]} */
  const points = new Array(order.length);
  order.forEach((process, position) => (points[process] = point(position, order.length)));
  return points;
}

/** @param {number} position @param {number} count @returns {Point} */
function windingPoint(position, count) {
  const columns = Math.max(4, Math.ceil(Math.sqrt(count)));
  const [row, column] = [Math.floor(position / columns), position % columns];
  return [row % 2 ? columns - 1 - column : column, row];
}

/** Clockwise from the top. @param {number} position @param {number} count @returns {Point} */
function circlePoint(position, count) {
  const [angle, radius] = [(2 * Math.PI * position) / count, 0.65 / Math.sin(Math.PI / Math.max(count, 2))];
  return [radius * Math.sin(angle), -radius * Math.cos(angle)];
}

/** Leaves side by side, and each parent over the middle of its children.
 * @param {number[]} order @param {Map<number, number>} parents */
function treePoints(order, parents) {
  const children = Map.groupBy(order, (process) => parents.get(process));
  /** @type {Point[]} */
  const points = new Array(order.length);
  let leaves = 0;
  for (const process of order) {
    const depth = process === 0 ? 0 : points[parents.get(process) ?? 0][1] + 1;
    points[process] = [children.has(process) ? 0 : leaves++, depth];
  }
  for (const process of order.toReversed()) {
    const below = children.get(process);
    if (below) points[process][0] = (points[below[0]][0] + points[below[below.length - 1]][0]) / 2;
  }
  return points;
}
