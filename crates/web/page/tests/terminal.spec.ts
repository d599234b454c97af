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

const rows = (page) => page.locator(".screen > .xterm .xterm-rows");
const cols = () => columnsOf("a");
const typed = () => readFileSync(path("project/typed"), "utf8");

/** Drags a finger down the screen, or up for a negative distance. */
async function swipe(page, pixels: number) {
  const device = await page.context().newCDPSession(page);
  const at = (part: number) => [{ x: 150, y: 330 + pixels * (part - 0.5) }];
  const start = Date.now() / 1000 - 3;
  const touch = (type: string, seconds: number, touchPoints) =>
    device.send("Input.dispatchTouchEvent", { type, touchPoints, timestamp: start + seconds });
  await touch("touchStart", 0, at(0));
  for (const part of [0.2, 0.4, 0.6, 0.8, 1]) await touch("touchMove", 2 * part, at(part));
  // The finger rests before it lifts, or the page would glide on by a distance that varies.
  await touch("touchEnd", 3, []);
}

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

  // Someone types at the desktop, and then the phone's keyboard opens.
  desktop.stdin.write(" ");
  await expect.poll(cols).toBe(160);
  await page.setViewportSize({ width: 412, height: 450 });
  await expect(button(page, "Fit to this screen")).toBeVisible();
  await run("send a", "echo the$((1+3))end\r");
  await expect(rows(page)).toContainText("the4end");
  expect(await cols()).toBe(160);
  await button(page, "Fit to this screen").click();
  await expect.poll(cols).toBeLessThan(70);
  await page.setViewportSize({ width: 320, height: 640 });
  await expect.poll(cols).toBeLessThan(50);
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
  for (const name of ["Esc", "Tab", "Shift+Tab", "PgUp", "Up", "Enter"])
    await button(page, name).click();
  await expect.poll(typed).toBe("\x03é\x1b\t\x1b[Z\x1b[5~\x1bOA\r");

  await page.setViewportSize({ width: 320, height: 640 });
  await run("web off");
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  await button(page, "Right").click();
  await expect(page.getByRole("alert")).toContainText("down while you typed");
  await expectUsable(page, "lost-keys");
  await run("server restart");
  await run("web");
  await expect(async () => {
    await button(page, "Left").click();
    expect(typed()).toContain("\x1bOD");
  }).toPass();
  expect(typed()).not.toContain("\x1bOC");
  await button(page, "Dismiss").click();
  await expect(page.getByRole("alert")).toBeHidden();
  await button(page, "History as text").click();
  await expect(page.getByRole("region", { name: "History" })).toHaveText("ready");
});

test("a keyboard that composes words sends each once", async ({ page, browserName }) => {
  test.skip(browserName === "firefox", "Only Chromium lets a test act as an input method.");
  await run("new --name a -- sh -c", "stty raw -echo; printf ready; exec cat >typed");
  await pair(page);
  await open(page, "a");
  await expect(rows(page)).toContainText("ready");
  await page.getByRole("textbox", { name: "Terminal input" }).focus();
  // An input method hides its keys behind one code, and changes the text itself.
  const device = await page.context().newCDPSession(page);
  const edit = async (method, params) => {
    const key = { key: "Unidentified", windowsVirtualKeyCode: 229 };
    await device.send("Input.dispatchKeyEvent", { type: "rawKeyDown", ...key });
    await device.send(method, params);
    await device.send("Input.dispatchKeyEvent", { type: "keyUp", ...key });
  };
  const compose = (text: string, over = {}) =>
    edit("Input.imeSetComposition", {
      text,
      selectionStart: text.length,
      selectionEnd: text.length,
      ...over,
    });
  const commit = (text: string) => edit("Input.insertText", { text });
  let expected = "";
  const expectMore = (more: string) => expect.poll(typed).toBe((expected += more));

  for (const text of ["t", "te", "teh"]) await compose(text);
  await expect(page.locator(".composing")).toHaveText("teh");
  await expectUsable(page, "composing");
  await commit("the");
  await commit(" ");
  await expectMore("the ");
  // Backspace leads into the last word, which is composed again and then replaced.
  await page.keyboard.press("Backspace");
  await compose("the", { replacementStart: 0, replacementEnd: 3 });
  await compose("th");
  await expectMore("\x7f\x7f");
  await commit("tree");
  await expectMore("\x7free");
  for (const text of ["n", "ni"]) await compose(text);
  await commit("你👍🏽");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("A b");
  await expectMore("你👍🏽\x7fA b");
  await compose("ls");
  await button(page, "Enter").click();
  await page.keyboard.press("Backspace");
  await expectMore("ls\r\x7f");
  await button(page, "Ctrl").click();
  await compose("c");
  await compose("y");
  await commit("yes\n");
  await commit("no\n");
  await page.keyboard.press("ArrowLeft");
  await expectMore("\x03yes\rno\r\x1b[D");
});

test("a swipe scrolls history, or a program that fills the screen", async ({
  page,
  browserName,
}) => {
  test.skip(browserName === "firefox", "Only Chromium lets a test drag a finger.");
  await page.setViewportSize({ width: 320, height: 640 });
  const script = String.raw`seq -f "$(printf '\033[32m')line %g." 300; read go; stty raw -echo
    printf '\033[?1049hfull'; exec cat >typed`;
  await run("new --name a --size 40x20 -- sh -c", script);
  await pair(page);
  await open(page, "a");
  const line = (number: number) => page.getByText(`line ${number}.`);
  await expect(line(300)).toBeInViewport();
  await swipe(page, 200);
  await expect(line(279)).toBeInViewport();
  await expect(line(279)).toHaveCSS(
    "color",
    await line(300).evaluate((it) => getComputedStyle(it).color),
  );
  await expectUsable(page, "history");
  await button(page, "PgUp").click();
  await expect(line(279)).not.toBeInViewport();
  for (const name of ["PgDn", "PgDn", "PgDn"]) await button(page, name).click();
  await expect(line(279)).toHaveCount(0);
  await button(page, "PgUp").click();
  await expect(line(270)).toBeInViewport();
  await button(page, "Enter").click();
  await expect(rows(page).getByText("full")).toBeInViewport();
  await expect(line(279)).toHaveCount(0);

  await swipe(page, 100);
  await expect.poll(typed).toContain("\x1b[A\x1b[A");
  await swipe(page, -100);
  await expect.poll(typed).toContain("\x1b[B\x1b[B");
});
