// The README's picture of the page. `real_agents::pictures` has started the agents.
import { execFileSync } from "node:child_process";
import { expect } from "@playwright/test";
import { button, open, pair, path, test } from "./harness";

test("the list, a request and a review", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 720 });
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

  await button(page, "Deny").click();
  await expect(button(page, "Allow")).toBeHidden();
  await button(page, "Diff").click();
  await button(page, "Comment on line 24").click();
  await page.getByRole("textbox", { name: "Comment" }).fill("Also follow a change of the setting.");
  await button(page, "Save").click();
  await expect(button(page, "Send 1 comment")).toBeVisible();
  await take("light");

  const frame =
    "-resize 520x -bordercolor #888 -border 1 -bordercolor none -border 12 +append -strip -colors 256";
  execFileSync("convert", [...pictures, ...frame.split(" "), "../../../docs/phone.png"]);
});
