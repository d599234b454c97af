// How the page behaves when it cannot reach the server, or may not.
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import {
  button,
  CLAUDE,
  columnsOf,
  expectUsable,
  json,
  killServer,
  loseReplies,
  open,
  pair,
  path,
  run,
  said,
  send,
  test,
} from "./harness";

test.use({ viewport: { width: 320, height: 640 } });

const reconnecting = (page) => page.getByText("Reconnecting…");

test(
  "it opens while nothing answers, and an outage's error ends with it",
  { tag: "@firefox" },
  async ({ page }) => {
    const { url } = await pair(page, "--listen localhost:7341");
    await page.evaluate(() => navigator.serviceWorker.ready.then(() => null));
    await page.getByRole("link", { name: "Settings" }).click();
    await page.getByLabel("Name").fill("Pixel");
    await killServer();
    await button(page, "Rename").click();
    await expect(page.getByRole("alert")).toContainText("cannot be reached");
    await run("server start");
    await expect(page.getByRole("alert")).toBeHidden();
    await expect(page.getByLabel("Name")).toHaveValue("Pixel");

    // A stopped server's port takes connections and never answers, much as when packets are dropped.
    const { pid } = await json("server status");
    await page.goto("about:blank");
    process.kill(pid, "SIGSTOP");
    try {
      await page.goto(`${url}/#/settings`, { timeout: 25_000 });
      await expect(reconnecting(page)).toBeVisible({ timeout: 10_000 });
      await expect(page.getByRole("heading", { name: "Settings" })).toBeVisible();
      await expect(page.getByRole("link", { name: "All agents" })).toBeVisible();
    } finally {
      process.kill(pid, "SIGCONT");
    }
    await expect(button(page, "Unpair")).toBeVisible();
    await expect(reconnecting(page)).toBeHidden();
  },
);

test("a phone that wakes says soon that it is not connected, and its buttons recover", async ({
  page,
}) => {
  const setHidden = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    }, value);
  await page.clock.install();
  await pair(page);
  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByLabel("Name").fill("Pixel");
  await page.route(
    "**/api/session",
    (route) => route.request().method() === "PATCH" || route.continue(),
  );
  await button(page, "Rename").click();

  const { pid } = await json("server status");
  await setHidden(true);
  await page.clock.pauseAt(Date.now() + 60_000);
  process.kill(pid, "SIGSTOP");
  try {
    await setHidden(false);
    await page.clock.runFor(2000);
    await expect(reconnecting(page)).toBeVisible();
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await page.clock.resume();
  await expect(reconnecting(page)).toBeHidden();
  await page.unrouteAll();
  await button(page, "Rename").click();
  await expect.poll(() => json("web devices")).toMatchObject([{ name: "Pixel" }]);
});

test("when a pairing ends, the page says why, and no prompt is lost or runs", async ({ page }) => {
  await run(`new --name ui -- ${CLAUDE}`);
  await run("prompt ui '%run touch it'");
  await run("wait ui --until blocked");
  const unsent = page.getByRole("region", { name: "Not sent" });
  const inDoubt = page.getByRole("region", { name: "May have been sent" });
  const stored = () => readFileSync(path("rekindle/state/web/state.json"), "utf8");
  const long = `%say ${"long ".repeat(80)}end`;
  await pair(page);
  await open(page, "ui");
  const attach = async (name: string) => {
    await button(page, "Attach").click();
    const file = { name, mimeType: "text/plain", buffer: Buffer.from(name) };
    await page.locator("input[multiple]").setInputFiles(file);
    await expect(page.locator(".dock").getByRole("listitem")).toContainText(name);
  };
  // The server has the first, though the page never hears so. The second waits behind it.
  await loseReplies(page, "pane.queue");
  await attach("queued.txt");
  await send(page, long);
  await expect.poll(async () => (await json("show ui")).queue).toHaveLength(1);
  await page.route("**/farewell", (route) => route.abort());
  await attach("unsent.txt");
  await send(page, "%say on its way");
  const printed = await run(`web revoke ${(await json("web devices"))[0].id}`);
  expect(printed).toMatch(new RegExp(`${long}\n.*/queued.txt`));
  await expect(inDoubt).toContainText(long);
  await expect(unsent).not.toContainText("long");

  // The server tells the prompts until it hears that the page has them, and the page takes them once.
  await page.route("**/farewell", (route) =>
    route.request().method() === "DELETE" ? route.abort() : route.continue(),
  );
  await page.reload();
  await expect(page.getByText("It was revoked on your machine")).toBeVisible();
  expect(stored()).toContain("long");
  await page.unrouteAll();
  await page.reload();
  await expect(page.getByText("It was revoked on your machine")).toBeVisible();
  await expect(inDoubt).toBeHidden();
  await expect(unsent).toContainText(`: ${long}\n%say on its way`);
  await expect(unsent.getByRole("listitem")).toHaveText([/queued.txt/, /unsent.txt/]);
  await expectUsable(page, "revoked");
  expect(stored()).not.toContain("long");

  await pair(page);
  await open(page, "ui");
  await expect(page.getByRole("textbox", { name: "Prompt" })).toHaveValue(
    `${long}\n%say on its way`,
  );
  await send(page, "%say regretted");
  await expect
    .poll(async () => (await json("show ui")).queue)
    .toMatchObject([{ attachments: [{ name: "queued.txt" }, { name: "unsent.txt" }] }]);
  await page.evaluate(() => (location.hash = "/settings"));
  page.once("dialog", (question) => question.dismiss());
  await button(page, "Unpair").click();
  await page.reload();
  page.once("dialog", (question) => question.accept());
  await button(page, "Unpair").click();
  await expect(page.getByText("You unpaired it")).toBeVisible();
  await expect(unsent).toContainText("%say regretted");
  await run("answer ui allow");
  await run("prompt ui '%say last' --wait");
  expect(await said("ui", "user")).toEqual(["%run touch it", "%say last"]);
  await button(page, "Discard").click();
  await expect(page.getByRole("heading", { name: "Pair this device" })).toBeVisible();
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

test.describe("under a certificate that was accepted by hand", () => {
  test.use({ ignoreHTTPSErrors: true });
  test.afterAll(() => run("web --listen 7341"));

  test(
    "the list, the chat and the terminal work with no WebSocket",
    { tag: "@firefox" },
    async ({ page }) => {
      await page.addInitScript(() => {
        window.WebSocket = class extends WebSocket {
          constructor() {
            super(`wss://${location.host}/refused`);
          }
        };
      });
      await pair(page, "--listen 0.0.0.0 --url https://127.0.0.1:7341");
      await run("new --name api -- pi");
      await open(page, "api");
      await send(page, "%say over plain requests");
      await expect(page.getByText("Agent: over plain requests")).toBeVisible();

      await run(
        "new --name a --size 120x30 -- sh -c",
        "stty raw -echo; printf 'ready ✓'; exec cat >typed",
      );
      await open(page, "a");
      await expect(page.locator(".xterm-rows")).toContainText("ready ✓");
      await button(page, "Fit to this screen").click();
      await expect.poll(() => columnsOf("a")).toBeLessThan(70);
      await button(page, "Give its size back").click();
      await expect.poll(() => columnsOf("a")).toBe(120);
      await run("server restart");
      const typed = () => readFileSync(path("project/typed"), "utf8");
      await expect(async () => {
        await button(page, "Tab").click();
        expect(typed()).toContain("\t");
      }).toPass();
      const text = "each key arrives once, and in order";
      await page.locator(".xterm-helper-textarea").pressSequentially(text);
      await expect.poll(() => typed().trim()).toBe(text);

      await run(`web revoke ${(await json("web devices"))[0].id}`);
      await expect(page.getByText("It was revoked on your machine")).toBeVisible();
    },
  );
});
