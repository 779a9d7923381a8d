// What stays the same at every step: the header, the verdict, the marks under the slider and the dialogs.

/** The browser takes seconds to lay out megabytes, so the dialog shows only this much of the RON. */
const RON_PREVIEW = 100_000;

function drawSurround() {
  document.title = `${story.model}: ${story.verdict}`;
  document.body.className = story.layout;
  byId("model").append(story.model);
  for (const setting of story.settings) {
    byId("settings").append(Object.assign(element("span", "setting", setting), { title: setting }));
  }
  const headline = Object.assign(
    element(
      "a",
      "",
      story.verdict.replace(/^./, (c) => c.toUpperCase()),
    ),
    {
      href: `#step=${lastStep}`,
    },
  );
  const remarks = story.remarks.flatMap(([heading, text]) => [
    element("dt", "", heading),
    element("dd", "", text),
  ]);
  byId("verdict").append(headline, element("dl", "", ...remarks));
  byId("verdict").classList.toggle("fails", story.fails);
  drawCalls();
  drawMarks();
  byId("open-keys").onclick = () => openDialog("keys");
  byId("open-ron").onclick = () => {
    const rest = story.ron.length > RON_PREVIEW ? "\n… Copy and Download give all of it." : "";
    byId("ron-text").textContent = story.ron.slice(0, RON_PREVIEW) + rest;
    openDialog("ron");
  };
  byId("copy-ron").onclick = () => copy(story.ron, byId("copy-ron"));
  byId("save-ron").onclick = saveRon;
}

/** The loop and the faults. */
function drawMarks() {
  const percent = (/** @type {number} */ step) => `${Math.round((step / lastStep) * 500) / 5}%`;
  /** @param {string} className @param {string} place */
  const mark = (className, place) =>
    (byId("marks").appendChild(element("div", className)).style.cssText = place);
  if (story.loopStart !== null) mark("loop", `left: ${percent(story.loopStart)}; right: 0`);
  const faults = new Set(story.frames.flatMap((frame, step) => (frame.fault ? [percent(step)] : [])));
  for (const left of faults) mark("fault", `left: ${left}`);
}

/** @param {string} id */
function openDialog(id) {
  /** @type {HTMLDialogElement} */ (byId(id)).showModal();
}

function saveRon() {
  const href = URL.createObjectURL(new Blob([story.ron], { type: "application/octet-stream" }));
  const download = `${
    story.model
      .replace(/[^A-Za-z0-9]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 48) || "trace"
  }.ron`;
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Puts `text` on the clipboard, and says on `button` how that went. @param {string} text @param {HTMLElement} button */
async function copy(text, button) {
  const caption = (button.dataset.caption ??= button.textContent ?? "");
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    button.textContent = "The browser refused";
  }
  setTimeout(() => (button.textContent = caption), 1500);
}
