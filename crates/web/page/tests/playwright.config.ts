// `cargo test --workspace real_agents::page` runs these, each file against an instance of its own.
import { execSync } from "node:child_process";
import { defineConfig, devices } from "@playwright/test";

const phone = devices["Pixel 7"];
const installed = (line: string) => execSync(line).toString().trim();

const browsers = {
  chromium: () => ({
    ...phone,
    launchOptions: { executablePath: installed("command -v chromium") },
  }),
  // Playwright drives a stock Firefox over WebDriver BiDi, which cannot act as a phone.
  // From 1.65 on, Playwright sends `emulation.setMediaFeaturesOverride`, which Firefox 157 lacks.
  firefox: () => ({
    browserName: "firefox",
    channel: "moz-firefox",
    viewport: phone.viewport,
    launchOptions: {
      executablePath: installed("command -v firefox-esr || command -v firefox"),
      // It subscribes at the stand-in of `push-service.ts`.
      firefoxUserPrefs: {
        "dom.push.connection.enabled": true,
        "dom.push.serverURL": "ws://127.0.0.1:7342",
        "dom.push.testing.allowInsecureServerURL": true,
        "network.manage-offline-status": false,
        // There is no desktop to show a notification.
        "alerts.useSystemBackend": false,
      },
    },
  }),
};

export default defineConfig({
  workers: 1,
  maxFailures: 1,
  reporter: "list",
  // Far longer than anything takes. They only decide when a failing test gives up.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  use: {
    ...browsers[process.env.REKINDLE_TEST_BROWSER ?? "chromium"](),
    actionTimeout: 60_000,
    reducedMotion: "reduce",
    screenshot: "only-on-failure",
  },
});
