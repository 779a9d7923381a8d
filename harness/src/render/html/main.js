// Input: the keyboard, the pointer, the buttons and the address.

const PLAY_MILLISECONDS = 700;
const ZOOM_FACTOR = 1.3;

const cursor = new Cursor();
const steps = new Steps();
const diagram = { network: () => new Sequence(steps), graph: () => new Graph(), global: () => null }[
  story.layout
]();
const slider = /** @type {HTMLInputElement} */ (byId("slider"));
let playing = 0;
let addressing = 0;

function drawView() {
  steps.draw(cursor);
  byId("diagram").replaceChildren(...(diagram?.draw(cursor) ?? []));
}

/** @param {number} step */
function go(step) {
  cursor.seek(clamp(step, 0, lastStep));
  steps.reveal(cursor.step);
  diagram?.follow(cursor);
  slider.value = String(cursor.step);
  byId("position").textContent = `step ${cursor.step} of ${lastStep}`;
  drawView();
  drawPanel(cursor);
  // Browsers refuse to change the address as fast as a key repeats.
  clearTimeout(addressing);
  addressing = setTimeout(() => history.replaceState(null, "", link()), 150);
}

function link() {
  return new URL(`#step=${cursor.step}`, location.href).href;
}

/** The page opens at the failure, unless the address names a step. */
function goToAddress() {
  const named = /^#step=(\d+)$/.exec(location.hash);
  go(named ? Number(named[1]) : story.fails ? lastStep : 0);
}

/** The last state of a loop is its first, so the run goes round. */
function advance() {
  go(cursor.step === lastStep && story.loopStart !== null ? story.loopStart + 1 : cursor.step + 1);
}

function togglePlay() {
  const atEnd = () => cursor.step === lastStep && story.loopStart === null;
  clearInterval(playing);
  playing = playing ? 0 : setInterval(() => (atEnd() ? togglePlay() : advance()), PLAY_MILLISECONDS);
  byId("play").textContent = playing ? "Pause" : "Play";
  if (playing && cursor.step === lastStep) go(0);
}

/** Goes to the nearest step in `direction` in which the pinned process moves. @param {1 | -1} direction */
function goToPinned(direction) {
  if (cursor.pinned === null) return;
  for (let step = cursor.step + direction; step > 0 && step <= lastStep; step += direction) {
    if (actsOf(step).some((act) => act.process === cursor.pinned)) return go(step);
  }
}

/** @param {boolean} whole Whether everything must be in view, however small. */
function fit(whole) {
  steps.measure();
  diagram?.fit(byId("stage").clientWidth, byId("stage").clientHeight, whole);
}

/** @param {number} factor @param {Point} [around] */
function zoom(factor, around) {
  diagram?.zoom(factor, around);
  drawView();
}

/** @type {[keys: string[], button: string | null, action: () => void][]} */
const COMMANDS = [
  [["ArrowRight", "ArrowDown", "j"], "next", advance],
  [["ArrowLeft", "ArrowUp", "k"], "previous", () => go(cursor.step - 1)],
  [["PageDown"], null, () => go(cursor.step + 10)],
  [["PageUp"], null, () => go(cursor.step - 10)],
  [["Home"], "first", () => go(0)],
  [["End"], "last", () => go(lastStep)],
  [[" "], "play", togglePlay],
  [["l"], null, () => go(story.loopStart ?? cursor.step)],
  [["]"], null, () => goToPinned(1)],
  [["["], null, () => goToPinned(-1)],
  [["+", "="], "zoom-in", () => zoom(ZOOM_FACTOR)],
  [["-"], "zoom-out", () => zoom(1 / ZOOM_FACTOR)],
  [["0"], "zoom-fit", () => (fit(true), drawView())],
  [["?"], null, () => openDialog("keys")],
  [[], "link", () => copy(link(), byId("link"))],
];

/** @param {KeyboardEvent} event */
function onKey(event) {
  const chord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  const pressesButton = event.key === " " && event.target instanceof HTMLButtonElement;
  const command = COMMANDS.find(([keys]) => keys.includes(event.key));
  if (!command || chord || pressesButton || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  command[2]();
}

/** A click on a step goes there, and one on a process pins it. @param {Element} target */
function onClick(target) {
  const [step, process] = ["data-step", "data-process"].map((name) =>
    target.closest(`[${name}]`)?.getAttribute(name),
  );
  if (step) go(Number(step));
  if (!process) return;
  cursor.pinned = cursor.pinned === Number(process) ? null : Number(process);
  drawView();
  drawPanel(cursor);
}

/** Lets the wheel and dragging move `area`. @param {HTMLElement} area @param {(dx: number, dy: number) => void} pan */
function makePannable(area, pan) {
  /** @type {{target: Element, last: Point, dragged: boolean} | null} */
  let press = null;
  area.onpointerdown = (event) => {
    if (event.button !== 0 || !(event.target instanceof Element) || event.target.closest("button")) return;
    press = { target: event.target, last: [event.clientX, event.clientY], dragged: false };
    area.setPointerCapture(event.pointerId);
  };
  area.onpointermove = ({ clientX, clientY }) => {
    if (!press) return;
    const [dx, dy] = [press.last[0] - clientX, press.last[1] - clientY];
    if (!press.dragged && Math.hypot(dx, dy) < 4) return;
    press = { ...press, last: [clientX, clientY], dragged: true };
    pan(dx, dy);
    drawView();
  };
  area.onpointerup = () => press && !press.dragged && onClick(press.target);
  area.onlostpointercapture = () => (press = null);
  area.onwheel = (event) => {
    event.preventDefault();
    const { left, top } = byId("stage").getBoundingClientRect();
    const [dx, dy] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? ROW : 1));
    if (event.ctrlKey)
      return zoom(Math.exp(-clamp(dy, -30, 30) / 100), [event.clientX - left, event.clientY - top]);
    pan(dx, dy);
    drawView();
  };
}

drawSurround();
slider.max = String(lastStep);
slider.oninput = () => go(Number(slider.value));
for (const [, button, action] of COMMANDS) {
  if (button) byId(button).onclick = action;
}
makePannable(byId("steps"), (_, dy) => steps.scroll(dy));
makePannable(byId("stage"), (dx, dy) => diagram?.pan(dx, dy));
addEventListener("keydown", onKey);
addEventListener("hashchange", goToAddress);
addEventListener("resize", () => (fit(false), go(cursor.step)));
fit(false);
goToAddress();
