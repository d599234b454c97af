// `cargo test --workspace real_agents::page` runs these, each file against an instance of its own.
import { execSync } from "node:child_process";
import { defineConfig, devices } from "@playwright/test";

export default defineConfig({
  workers: 1,
  maxFailures: 1,
  reporter: "list",
  // Far longer than anything takes. They only decide when a failing test gives up.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  use: {
    ...devices["Pixel 7"],
    actionTimeout: 60_000,
    reducedMotion: "reduce",
    screenshot: "only-on-failure",
    launchOptions: { executablePath: execSync("command -v chromium").toString().trim() },
  },
});
