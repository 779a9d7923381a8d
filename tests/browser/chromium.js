// Headless Chromium, with no way to reach a network.

import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

/** Starts the Chromium that is on PATH. */
export function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium || command -v chromium-browser"]);
  const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"];
  return chromium.launch({ executablePath: executablePath.toString().trim(), args });
}
