import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { expect } from "@playwright/test";
import {
  attach,
  button,
  columnsOf,
  expectMirrored,
  expectUsable,
  open,
  pair,
  path,
  run,
  test,
} from "./harness";

const rows = (page) => page.locator(".xterm-rows");
const cols = () => columnsOf("a");

test("looking never resizes a pane, and a takeover ends with the phone", async ({ page }) => {
  await run(
    "new --name a --restart --size 120x30 -- sh -c",
    "printf '\\033[38;2;1;200;3m%0100d\\033[m\\n' 7; exec sh",
  );
  await pair(page);
  await open(page, "a");
  await expect(rows(page).getByText("0007")).toHaveCSS("color", "rgb(1, 200, 3)");
  expect(await cols()).toBe(120);

  await button(page, "Fit to this screen").click();
  await expect.poll(cols).toBeLessThan(70);
  await run("server stop");
  await run("server start");
  await run("wait a --until live");
  expect(await cols()).toBe(120);
  await run("send a", "clear; echo again\r");
  await expect(rows(page)).toContainText("again");
  await button(page, "Fit to this screen").click();
  await expect.poll(cols).toBeLessThan(70);
  await expectUsable(page, "terminal");
  await button(page, "Give its size back").click();
  await expect.poll(cols).toBe(120);

  const desktop = attach("a", 160);
  await expect.poll(cols).toBe(160);
  await run("send a", "seq -f %0150g 200; echo the$((1+1))end\r");
  await expect(rows(page)).toContainText("the2end");
  await expectMirrored(page, "a");
  expect(await cols()).toBe(160);
  await button(page, "Fit to this screen").click();
  await expect.poll(cols).toBeLessThan(70);
  await run("send a", "seq -f %0150g 201 300; echo the$((1+2))end\r");
  await expect(rows(page)).toContainText("the3end");
  await expectMirrored(page, "a");
  await page.goto("about:blank");
  await expect.poll(cols).toBe(160);
  const history = (await run("read a --history")).split("\n");
  for (const number of ["1", "250"]) expect(history).toContain(number.padStart(150, "0"));
  desktop.kill();
});

test("a phone that goes without a word gives the size back too", async ({ page }) => {
  await run("new --name a --size 120x30");
  const { url, token } = await pair(page);
  const { host, port } = new URL(url);
  const socket = connect(Number(port), "127.0.0.1");
  socket.write(
    `GET /api/terminal/a HTTP/1.1\r\nHost: ${host}\r\nAuthorization: Bearer ${token}\r\nConnection: upgrade\r\n` +
      `Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${"A".repeat(22)}==\r\n\r\n`,
  );
  await new Promise((resolve) => socket.once("data", resolve));
  const message = JSON.stringify({ type: "take_over", size: { cols: 40, rows: 20 } });
  socket.write(
    Buffer.concat([Buffer.from([0x81, 0x80 + message.length, 0, 0, 0, 0]), Buffer.from(message)]),
  );
  await expect.poll(cols).toBe(40);
  await expect.poll(cols).toBe(120);
  socket.destroy();
});

test("a pane that is taller than the screen opens at its cursor", async ({ page }) => {
  await run("new --name a --size 80x200 -- sh -c", "seq 300; printf last; exec cat");
  await pair(page);
  await open(page, "a");
  await expect(rows(page).getByText("last")).toBeInViewport();
});

test("typing and the bar's keys arrive as the program asks for them", async ({ page }) => {
  await run("new --name a -- sh -c", "stty raw -echo; printf '\\033[?1hready'; exec cat >typed");
  await pair(page);
  await open(page, "a");
  await expect(rows(page)).toContainText("ready");
  await button(page, "Ctrl").click();
  await page.keyboard.type("c");
  // For a letter that has no key, Playwright gives Firefox an event that no keyboard would.
  await page.evaluate(() => document.execCommand("insertText", false, "é"));
  for (const name of ["Esc", "Tab", "Up", "Enter"]) await button(page, name).click();
  const typed = () => readFileSync(path("project/typed"), "utf8");
  await expect.poll(typed).toBe("\x03é\x1b\t\x1bOA\r");

  await run("server restart");
  await expect(async () => {
    await button(page, "Left").click();
    expect(typed()).toContain("\x1bOD");
  }).toPass();
  await button(page, "History as text").click();
  await expect(page.getByRole("region", { name: "History" })).toHaveText("ready");
});
