import { execFile, spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { test as base, expect, type Page } from "@playwright/test";
import axe from "axe-core";
import { quote, split } from "shlex";

export const instance = JSON.parse(process.env.REKINDLE_TEST_INSTANCE);
export const CLAUDE = "claude --permission-mode manual";

export const path = (name: string) => join(instance.root, name);
const options = { env: instance.env, cwd: path("project") };

/** Must succeed. `line` is split as a shell would, and `words` follow as they are. */
export async function run(line: string, ...words: string[]) {
  return (await promisify(execFile)(instance.program, [...split(line), ...words], options)).stdout;
}

export const json = async (line: string) => JSON.parse(await run(`--json ${line}`));

export async function said(pane: string, role: string) {
  const lines = (await run(`--json chat ${pane}`)).trim().split("\n");
  return lines.map((it) => JSON.parse(it)).flatMap((it) => (it.role === role ? [it.text] : []));
}

export const configure = (text: string) => writeFileSync(path("rekindle/config/config.toml"), text);

export async function killServer() {
  const { pid } = await json("server status");
  process.kill(pid, "SIGKILL");
  await expect.poll(() => run("server status").catch(() => "gone")).toBe("gone");
}

/** Starts a program that reports a request. Returns what makes that request pass. */
export async function ask() {
  const report = (state) => `printf '\\033]7501;state=${state}\\a'; read line`;
  await run("new --name asker -- sh -c", `${report("blocked")}; ${report("working")}`);
  return () => run("keys asker Enter");
}

/** As the program sees it. */
export async function columnsOf(pane: string) {
  const { pid } = await json(`show ${pane}`);
  return Number(
    (await promisify(execFile)("stty", ["-F", `/proc/${pid}/fd/0`, "size"])).stdout.split(" ")[1],
  );
}

/** A client on a terminal, at which nobody types. */
export function attach(pane: string, cols: number) {
  const command = `stty cols ${cols} rows 40; exec ${quote(instance.program)} attach ${pane}`;
  return spawn("script", ["-qc", command, "/dev/null"], {
    ...options,
    stdio: ["pipe", "ignore", "ignore"],
  });
}

export async function pair(page: Page, flags = "") {
  const started = await json(`web ${flags}`);
  await page.goto(started.link);
  await expect(page.getByRole("link", { name: "Settings" })).toBeVisible();
  await expect(
    page.getByText(readFileSync("/proc/sys/kernel/hostname", "utf8").trim()),
  ).toBeVisible();
  return { url: started.url, token: await page.evaluate(() => localStorage.getItem("token")) };
}

export async function open(page: Page, name: string) {
  await page.evaluate(() => (location.hash = "/"));
  await page
    .getByRole("link")
    .filter({ has: page.getByText(name, { exact: true }) })
    .click();
  await expect(page.getByRole("heading", { name, exact: true })).toBeVisible();
}

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

export async function send(page: Page, text: string) {
  await page.getByRole("textbox", { name: "Prompt" }).fill(text);
  await button(page, "Send").click();
}

/**
 * Calls of `method` reach the server and then fail, until the page is loaded again or the returned
 * function is called. `route.fetch` would do in Chromium, but in Firefox it sends no body.
 */
export async function loseReplies(page: Page, method: string) {
  await page.evaluate((method) => {
    const real = (window.realFetch = window.fetch.bind(window));
    window.fetch = (url, options) =>
      real(url, options).then((it) => (url.endsWith(method) ? Response.error() : it));
  }, method);
  return () => page.evaluate(() => void (window.fetch = window.realFetch));
}

export async function expectMirrored(page: Page, pane: string) {
  const words = (lines) =>
    lines
      .map((it) => it.replace(/\s+/g, " ").trim())
      .join("\n")
      .trim();
  await expect(async () => {
    const shown = await page.locator(".xterm-rows > *").allTextContents();
    expect(words(shown)).toBe(words((await run(`read ${pane}`)).split("\n")));
  }).toPass({ timeout: 60_000 });
}

/** In both themes, by axe's rules and with nothing wider than the screen. It leaves a picture of each. */
export async function expectUsable(page: Page, name: string) {
  await page.evaluate(axe.source);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({
      path: join(test.info().project.outputDir, `${name}-${colorScheme}.png`),
      scale: "css",
      caret: "initial",
    });
    const violations = await page.evaluate(
      async () =>
        (await window.axe.run({ exclude: [".xterm-rows"] }, { preload: false })).violations,
    );
    expect(violations.map((it) => `${it.id}: ${it.nodes.map((node) => node.html)}`)).toEqual([]);
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);
}

/**
 * Firefox reports two things as if the page had thrown: a WebSocket that fails, and the style
 * `body {}` that Playwright adds for a picture, which is known by its hash. Playwright's stand-in
 * for a WebSocket throws at a message that arrives after the page has closed it; a real one drops it.
 */
const HARMLESS = [
  /^(Firefox can’t establish a|The) connection to .*wss?:/,
  /sha256-YjaKGiklmzC6wjXA513H/,
  /^WebSocket is already in CLOSING or CLOSED state/,
];

/** Each fails on an exception, a breach of the page's policy, or a request to another host. */
export const test = base.extend({
  page: async ({ page }, use) => {
    const faults = [];
    const configFile = path("rekindle/config/config.toml");
    const config = readFileSync(configFile);
    const note = (text: string) => HARMLESS.some((it) => it.test(text)) || faults.push(text);
    page.on("pageerror", (error) => note(`${error.message}\n${error.stack}`));
    page.on("console", (it) => it.text().includes("Content Security Policy") && note(it.text()));
    page.on("request", (it) => new URL(it.url()).hostname !== "127.0.0.1" && faults.push(it.url()));
    await use(page);
    writeFileSync(configFile, config);
    for (const { id } of await json("ls")) await run(`close ${id}`);
    for (const { id } of await json("web devices")) await run(`web revoke ${id}`);
    expect(faults).toEqual([]);
  },
});
