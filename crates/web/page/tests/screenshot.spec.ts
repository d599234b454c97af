// The README's picture, which `scripts/screenshot` takes.
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { expect } from "@playwright/test";
import { button, CLAUDE, expectMirrored, instance, open, pair, path, run, test } from "./harness";

test("screenshot", async ({ page }) => {
  // So that the agents call it ~/project.
  instance.env.HOME = path(".");
  for (const name of [".config", ".pi", ".gitconfig"])
    symlinkSync(path(`home/${name}`), path(name));
  await page.setViewportSize({ width: 390, height: 720 });
  await run(`new --name ui -- ${CLAUDE}`);
  await run("prompt ui '%say The dark theme is in, and follows `prefers-color-scheme`.' --wait");
  await run("prompt ui '%run npm publish'");
  await run("new --name api -- codex");
  await run("task new login --agent opencode --prompt '%slow 600'");
  await run("task new docs --agent pi --prompt '%say The guide is up to date.'");
  await run("new --name server --restart -- sleep 600");
  await run("wait docs --until done");
  await run("wait login --match 'tick 4'");
  await pair(page);
  const pictures = [];
  const take = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({
      path: pictures[pictures.push(path(`${pictures.length}.png`)) - 1],
      caret: "initial",
    });
  };
  await page
    .getByRole("navigation")
    .locator("header p")
    .evaluate((it) => (it.textContent = ""));
  await take("light");
  await open(page, "ui");
  await expect(button(page, "Allow")).toBeEnabled();
  await take("dark");
  await button(page, "Terminal").click();
  await button(page, "Fit to this screen").click();
  await run("wait ui --match '(?m)^─{40,60}$'");
  await expectMirrored(page, "ui");

  await take("dark");
  const frame =
    "-resize 520x -bordercolor #888 -border 1 -bordercolor none -border 12 +append -strip -colors 256";
  execFileSync("convert", [...pictures, ...frame.split(" "), "../../../docs/phone.png"]);
});
