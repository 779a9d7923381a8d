// Mermaid itself parses and draws our diagrams, in two major versions: sites that embed it lag behind.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { launch } from "./chromium.js";
import { HOSTILE, busyRing, corpus, faultyNetwork, hostile, livelock, show } from "./traces.js";

const diagrams = new Map(corpus.map((path) => [path, show(path, "mermaid")]));
const long = show(busyRing(200), "mermaid");
const browser = await launch();
after(() => browser.close());

for (const name of ["mermaid", "mermaid-11"]) {
  describe(name, () => {
    let page;
    before(async () => {
      page = await browser.newPage();
      await page.addScriptTag({
        path: fileURLToPath(new URL(`node_modules/${name}/dist/mermaid.min.js`, import.meta.url)),
      });
    });

    const parse = (diagram) =>
      page.evaluate(async (text) => (await mermaid.parse(text)).diagramType, diagram);
    /** The text in the drawing, without spaces, since lines break at them. */
    const draw = (diagram) =>
      page.evaluate(async (text) => {
        document.body.innerHTML = (await mermaid.render("drawing", text)).svg;
        return [...document.querySelectorAll("text")]
          .map((line) => line.textContent.replace(/\s/g, ""))
          .join("");
      }, diagram);

    test("parses the diagram of every corpus trace", async () => {
      assert.ok(diagrams.size > 0);
      for (const [path, diagram] of diagrams) assert.equal(await parse(diagram), "sequence", path);
    });

    test("refuses a diagram whose loop is not closed", async () => {
      await assert.rejects(parse(show(livelock(), "mermaid").replace("    end\n", "")));
    });

    test("draws a loop, a loss and a duplicate", async () => {
      assert.match(await draw(show(livelock(), "mermaid")), /steps2to4repeatforever/);
      assert.match(await draw(show(faultyNetwork(), "mermaid")), /isduplicated.*islost.*copiedat/);
    });

    test("draws markup as the text that it is", async () => {
      const drawn = await draw(show(hostile(), "mermaid"));
      assert.ok(drawn.includes(HOSTILE.replace(/\s/g, "")), drawn);
    });

    test("draws the end of a run that is past its size limit", async () => {
      const drawn = await draw(long);
      assert.ok(drawn.includes("isleftout") && drawn.includes("200.p0"), drawn.slice(0, 300));
    });
  });
}
