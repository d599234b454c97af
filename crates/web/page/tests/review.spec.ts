import { existsSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { button, expectUsable, open, pair, path, run, said, test } from "./harness";

test("a turn is read, commented on and undone on a small phone", async ({ page, browser }) => {
  await page.setViewportSize({ width: 320, height: 640 });
  const write = (retries) =>
    writeFileSync(
      path("project/login.py"),
      `def login(user):\n    # <b>Twice</b> at most\n    return attempt(user, retries=${retries}, label="sign in")\n`,
    );
  write(1);
  await run("new --name api -- claude --permission-mode acceptEdits");
  await run("wait api --until idle");
  await run("diff api");
  await run("prompt api --wait", "%patch made.txt");
  await pair(page);
  await open(page, "api");
  await button(page, "Diff").click();
  const file = page.locator("details", { hasText: "login.py" });
  await expect(file.locator(".token-comment")).toHaveText("# <b>Twice</b> at most");

  await button(page, "Comment on line 2").click();
  await button(page, "Comment on line 3").click();
  await page.getByRole("textbox", { name: "Comment" }).fill("Why so few?");
  await page.reload();
  await expect(page.getByRole("textbox", { name: "Comment" })).toHaveValue("Why so few?");
  await expectUsable(page, "commenting");
  await button(page, "Save").click();
  await expect(button(page, "Send 1 comment")).toBeVisible();

  await file.getByRole("button", { name: "Mark as read" }).click();
  await expect(page.getByText("1 of 2 read")).toBeVisible();
  await page.getByRole("searchbox").fill("attempt(");
  await expect(file.locator("mark")).toBeVisible();
  await page.getByRole("searchbox").fill("");
  write(2);
  await expect(page.getByText("0 of 2 read")).toBeVisible();
  await expect(file).toContainText("retries=2");

  const onlooker = await browser.newPage();
  await pair(onlooker, "--read-only");
  await open(onlooker, "api");
  await button(onlooker, "Diff").click();
  await expect(onlooker.getByText("Why so few?")).toBeVisible();
  await expect(onlooker.getByRole("button", { name: /Comment|Send|Mark|Delete/ })).toHaveCount(0);
  await onlooker.close();

  await page.getByLabel("Changes to show").selectOption("Turn 1, 1 file");
  page.on("dialog", (it) => it.accept());
  await button(page, "Undo this turn").click();
  await expect(button(page, "Redo this turn")).toBeVisible();
  expect(existsSync(path("project/made.txt"))).toBe(false);
  await expectUsable(page, "undone");

  await button(page, "Send 1 comment").click();
  await expect
    .poll(async () => (await said("api", "user")).at(-1))
    .toMatch(/login\.py:2-3\n.*\n> \+ +return attempt\(user, retries=1.*\nWhy so few\?/);
});
