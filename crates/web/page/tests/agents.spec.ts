import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import {
  button,
  CLAUDE,
  expectUsable,
  json,
  loseReplies,
  open,
  pair,
  path,
  run,
  send,
  test,
} from "./harness";

test("Claude Code is answered, interrupted and resumed", async ({ page }) => {
  await run(`new --name ui -- ${CLAUDE}`);
  await run("new --name shell");
  await pair(page);
  const names = page.getByRole("navigation", { name: "Agents" }).locator("b");
  await run("notify --pane shell 'The build has ended'");
  await expect(names).toHaveText(["shell", "ui"]);
  await run("prompt ui '%run touch allowed'");
  await expect(names).toHaveText(["ui", "shell"]);
  await expect(page).toHaveTitle("(2) Rekindle");
  await expectUsable(page, "list");

  await open(page, "ui");
  await expect(page.getByRole("region", { name: "Permission request" })).toContainText(
    "touch allowed",
  );
  await expect(button(page, "Allow")).toBeEnabled();
  await expectUsable(page, "request");
  await button(page, "Allow").click();
  await expect(page.getByText("tool finished").last()).toBeVisible();
  await send(page, '%tool Bash {"command": "touch harmless #\\ntouch denied"}');
  await expect(page.getByRole("region", { name: "Permission request" })).toContainText("# ↵");
  await button(page, "Deny").click();
  await expect(page.getByRole("img", { name: "failed" })).toBeVisible();
  expect(["allowed", "denied"].map((it) => existsSync(path(`project/${it}`)))).toEqual([
    true,
    false,
  ]);

  await send(page, "%ask Which colour?");
  await expect(button(page, "Blue")).toBeEnabled();
  await expectUsable(page, "question");
  await button(page, "Blue").click();
  await page.locator("summary", { hasText: "Which colour?" }).click();
  await expect(page.getByText(/"Which colour\?"="Blue"/)).toBeVisible();

  await send(page, "%slow 50");
  await run("wait ui --match 'tick 1'");
  await button(page, "Interrupt").click();
  await run("wait ui --until idle");

  await run("server stop");
  writeFileSync(path("rekindle/config/config.toml"), "restore = 'ask'");
  await run("server start");
  await button(page, "Resume").click();
  await send(page, "%say back again");
  await expect(page.getByText("Agent: back again")).toBeVisible();
});

test("a folder that has moved is offered, and a cut job is run again", async ({ page }) => {
  mkdirSync(path("old"));
  await run(`new --name api --cwd ${path("old")} -- pi`);
  await run("prompt api '%say before' --wait");
  await run("new --name dev -- bash");
  await run("prompt dev 'sleep 1000'");
  await expect.poll(async () => (await json("show dev")).job).toBe("sleep");
  await pair(page);
  await run("server stop");
  renameSync(path("old"), path("new"));
  await run("server start");

  await open(page, "api");
  await expect(page.getByLabel("Where it is now")).toHaveValue(path("new"));
  await expectUsable(page, "moved");
  await button(page, "Resume").click();
  await send(page, "%say after");
  await expect(page.getByText("Agent: after")).toBeVisible();

  await page.goBack();
  await open(page, "dev");
  await button(page, "Run it again").click();
  await expect.poll(async () => (await json("show dev")).job).toBe("sleep");
});

test("a task is started, and its diff read, by keyboard on a desktop", async ({ page }) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  writeFileSync(
    path("project/.rekindle.toml"),
    "setup = 'echo prepared >work; git mv README z; echo third >third #\u202e'\ncopy = ['absent']",
  );
  await pair(page);
  await page.getByRole("link", { name: "New agent" }).press("Enter");
  await page.getByRole("combobox", { name: "Agent" }).selectOption("pi");
  await page.getByLabel("Directory").fill(path("nowhere"));
  await page.getByLabel("Prompt").fill("%say the task is done");
  await page.getByLabel("Name").press("Enter");
  await expect(page.getByRole("alert")).toContainText("nowhere");
  await page.getByLabel("Directory").fill(path("project"));
  await page.getByLabel("As a task").press("Space");
  await expect(page.getByLabel("Base")).toHaveAttribute("placeholder", /main|own branch/);
  await page.getByLabel("Name").fill("login");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText(/echo prepared >work.* #\\u\{202e\}$/);
  await expectUsable(page, "new");
  await button(page, "Trust and run").press("Enter");
  await expect(page.getByText("Agent: the task is done")).toBeVisible();
  await expect(page.getByRole("heading", { name: "login" })).toBeFocused();
  await button(page, "Diff").press("Enter");
  await expect(page.locator("details", { hasText: "moved from README" })).not.toContainText(
    "third",
  );
  await expect(page.locator("details", { hasText: "third" })).toContainText("+third");
  await expect(page.locator("details", { hasText: "work" })).toContainText("+prepared");
  await expect(page.getByRole("alert")).toContainText('no untracked file matches "absent"');
  await expectUsable(page, "diff");
  await button(page, "Dismiss").press("Enter");
  await expect(page.getByRole("alert")).toBeHidden();

  page.on("dialog", (it) => it.accept());
  await button(page, "Close this pane").press("Enter");
  await expect(page.getByRole("region", { name: "Closed tasks" })).toContainText("login");
  await page.getByRole("link", { name: "Past conversations" }).press("Enter");
  await page.getByRole("searchbox").fill("task is done");
  await expect(page.getByRole("main").getByRole("listitem")).toHaveCount(1);
  await expectUsable(page, "past");
  await page.getByRole("main").getByRole("link", { name: "login" }).press("Enter");
  await button(page, "Reopen").press("Enter");
  await expect(button(page, "Close this pane")).toBeVisible();
  await expect(page.getByText("Agent: the task is done")).toBeVisible();
  expect((await json("show login")).task).toBe("login");
});

test("a start whose reply is lost starts one agent, and the form keeps its text", async ({
  page,
}) => {
  await page.setViewportSize({ width: 320, height: 640 });
  mkdirSync(path("recent"));
  await run(`new --name old --cwd ${path("recent")}`);
  await pair(page);
  await page.getByRole("link", { name: "New agent" }).click();
  await page.getByRole("combobox", { name: "Agent" }).selectOption("pi");
  await page.getByLabel("Directory").fill("");
  await button(page, "recent").click();
  await page.getByLabel("Prompt").fill("%say only once, however often the button is tapped");
  await page.getByRole("link", { name: "All agents" }).click();
  await page.getByRole("link", { name: "New agent" }).click();
  await loseReplies(page, "pane.new");
  await button(page, "Start").click();
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await page.reload();
  await expect(page.getByLabel("Directory")).toHaveValue(path("recent"));
  await expect(page.getByText("This has been started.")).toBeVisible();
  await expectUsable(page, "started");
  await button(page, "Start").click();
  await expect(page.getByRole("heading", { name: "%say only once" })).toBeVisible();
  expect((await json("ls")).length).toBe(2);
  await expectUsable(page, "unnamed");

  const hearAgain = await loseReplies(page, "pane.new");
  await button(page, "+ Shell").click();
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await hearAgain();
  await button(page, "+ Shell").click();
  await expect(page.locator(".xterm-rows")).toBeVisible();
  await page.getByRole("link", { name: "All agents" }).click();
  await expect(page.getByRole("link", { name: /^pi .*%say only once/ })).toBeVisible();
  await expectUsable(page, "unnamed-list");
  await page.getByRole("link", { name: "New agent" }).click();
  await expect(page.getByLabel("Prompt")).toHaveValue("");
  await page.getByRole("combobox", { name: "Agent" }).selectOption("None: a shell");
  await button(page, "Start").click();
  await expect(page.locator(".xterm-rows")).toBeVisible();
  const panes = (await json("ls")).map((it) => [it.shell, it.cwd]);
  expect(panes).toEqual([true, false, true, true].map((shell) => [shell, path("recent")]));
});

test("a task starts without a set-up that has failed", async ({ page }) => {
  await page.setViewportSize({ width: 320, height: 640 });
  writeFileSync(path("project/.rekindle.toml"), "setup = 'touch half; echo no registry; false'");
  await run("task trust");
  await pair(page);
  await page.getByRole("link", { name: "New agent" }).click();
  await page.getByRole("combobox", { name: "Agent" }).selectOption("pi");
  await page.getByLabel("Directory").fill(path("project"));
  await page.getByLabel("Prompt").fill("%say without it");
  await page.getByLabel("As a task").check();
  await page.getByLabel("Name").fill("bare");
  await button(page, "Start").click();
  await expect(page.getByRole("alert")).toContainText("no registry");
  await expect(page.getByRole("alert")).not.toContainText("--");
  await expect(button(page, "Start without it")).toBeInViewport();
  await expectUsable(page, "setup");
  await button(page, "Start without it").click();
  await expect(page.getByText("Agent: without it")).toBeVisible();
  await expectUsable(page, "task");
});

test("the link of a notification shows it after its pane has been closed", async ({ page }) => {
  await page.setViewportSize({ width: 320, height: 640 });
  const { id } = await json("new --name build");
  await run("notify --pane build 'The build has ended' '3 tests fail'");
  await run("notify 'Another matter'");
  await run("close build");
  const { url } = await pair(page);
  await page.goto(`${url}/#/${id}`);
  await expect(page.getByText("This pane is closed.")).toBeVisible();
  await expect(page.getByRole("article")).toHaveText([/The build has ended.*3 tests fail/]);
  await expectUsable(page, "closed");
});

test("a remedy is a link or a button where the page has one, and else a whole command", async ({
  page,
}) => {
  const { id } = await json("new --name busy");
  await pair(page);
  await open(page, "busy");
  const error = {
    code: "failed",
    message: "it is busy",
    hint: "nothing was closed; `rekindle read` shows its screen",
    remedy: { kind: "look", pane: id },
    advice: "nothing was closed",
  };
  await page.route("**/api/call/pane.close", (route) => route.fulfill({ json: { error } }));
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Close this pane").click();
  await expect(page.getByRole("alert")).toHaveText(
    /is busy. Nothing was closed. See its terminal.$/,
  );
  await expectUsable(page, "remedy");
  await page.getByRole("link", { name: "See its terminal." }).click();
  await expect(page).toHaveURL(new RegExp(`#/${id}/terminal$`));

  Object.assign(error.remedy, { kind: "command", arguments: "fork p1 --force", effect: "goes on" });
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Close this pane").click();
  await expect(page.getByRole("alert")).toContainText(
    "On your machine, rekindle fork p1 --force goes on.",
  );

  Object.assign(error.remedy, { kind: "start_fresh" });
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Close this pane").click();
  // Firefox does not tell Playwright a request's body.
  await page.evaluate(() => {
    const real = window.fetch.bind(window);
    window.fetch = (url, options) => {
      if (url.endsWith("pane.resume")) window.resumed = JSON.parse(options.body);
      return real(url, options);
    };
  });
  await button(page, "Start a new conversation").click();
  await expect.poll(() => page.evaluate(() => window.resumed)).toEqual({ pane: id, fresh: true });
});
