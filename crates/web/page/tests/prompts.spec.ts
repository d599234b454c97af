import { readdirSync, readFileSync } from "node:fs";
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
  said,
  send,
  test,
} from "./harness";

test.use({ viewport: { width: 320, height: 640 } });

const chat = (page) => page.getByRole("region", { name: "Chat" });
const box = (page) => page.getByRole("textbox", { name: "Prompt" });
const draftFiles = (page) => page.locator(".dock").getByRole("listitem");

async function choose(page, source: string, files: Record<string, Buffer>) {
  await button(page, "Attach").click();
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    button(page, source).click(),
  ]);
  await chooser.setFiles(
    Object.entries(files).map(([name, buffer]) => ({ name, buffer, mimeType: "" })),
  );
}

test("a prompt with files waits for a quit agent, through a reload and a lost part, and arrives once", async ({
  page,
  context,
}) => {
  await run("new --name sh -- bash");
  await run("send sh", `${CLAUDE}\n`);
  await run("wait sh --until idle");
  await run("prompt sh '%say before' --wait");
  await pair(page);
  await open(page, "sh");
  await send(page, "/exit");
  await expect(button(page, "Resume")).toBeVisible();
  await expect(chat(page)).toContainText("before");

  const large = Buffer.alloc(1_300_000, "0123456789");
  await box(page).fill("%say with files");
  await choose(page, "Take a photo", { "image.png": readFileSync("static/icon.png") });
  await choose(page, "Choose files", {
    "film.mov": Buffer.alloc(20 * 2 ** 20 + 1),
    "a log of the build that failed on Tuesday (2).bin": large,
  });
  await expect(page.getByRole("alert")).toContainText(
    "“film.mov” was not attached: a file may have 20 MiB",
  );
  await expectUsable(page, "too-large");
  await box(page).evaluate((element) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File(["pasted words"], "pasted.txt"));
    // Firefox's `ClipboardEvent` leaves out the data that it is made with.
    element.dispatchEvent(Object.assign(new Event("paste"), { clipboardData }));
  });
  await expect(draftFiles(page)).toHaveCount(3);
  await expect(button(page, "Send")).toBeEnabled();

  // Nothing has left the device, so it is the user's again at once.
  await context.setOffline(true);
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  await button(page, "Send").click();
  await button(page, "Take back").click();
  await expect(draftFiles(page)).toHaveCount(3);
  await context.setOffline(false);
  await button(page, "Attach").click();
  await expectUsable(page, "attach");

  // Each file's first call is empty, so four calls bring the photo and one part of the large file.
  let calls = 0;
  await page.route("**/pane.upload", (route) => (++calls > 4 ? route.abort() : route.continue()));
  await button(page, "Send").click();
  await expect(chat(page)).toContainText(/Sending… [34]\d%/);
  await page.reload();
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await expect(chat(page)).toContainText("Waits until you resume the agent");
  await expectUsable(page, "waits-for-resume");

  // The reply to taking it back is lost at first.
  const hearAgain = await loseReplies(page, "pane.unqueue");
  await button(page, "Take back").click();
  await expect.poll(async () => (await json("show sh")).queue).toEqual([]);
  await hearAgain();
  await expect(box(page)).toHaveValue("%say with files");
  await button(page, "Send").click();
  await expect(chat(page)).toContainText("Waits until you resume the agent");
  const [{ attachments }] = (await json("show sh")).queue;
  expect(readFileSync(attachments[1].path).equals(large)).toBe(true);
  expect(readdirSync(path("rekindle/state/attachments"))).toHaveLength(3);

  await button(page, "Resume").click();
  await expect.poll(() => said("sh", "assistant")).toEqual(["before", "with files"]);
  expect(readFileSync(path("requests.jsonl"), "utf8")).toContain("pasted words");
  const prompt = chat(page).locator(".said.user", { hasText: "with files" });
  await expect(prompt).toContainText("pasted.txt");
  await expect(prompt).not.toContainText("attachments/");
  await expectUsable(page, "sent-files");

  // This one arrives, but the page never hears so.
  await loseReplies(page, "pane.queue");
  await send(page, "%say too late");
  await expect.poll(() => said("sh", "assistant")).toEqual(["before", "with files", "too late"]);
  await context.setOffline(true);
  await button(page, "Take back").click();
  await context.setOffline(false);
  await expect(page.getByRole("alert")).toContainText("too late to take that prompt back");
  await expect(box(page)).toHaveValue("");
  await expectUsable(page, "too-late");
});

test("the drafts of the last 20 closed panes are listed until they are discarded", async ({
  page,
}) => {
  await pair(page);
  await page.evaluate(() => {
    for (let pane = 990; pane <= 1010; pane++)
      localStorage.setItem(`draft.p${pane}`, `for ${pane}`);
  });
  await page.reload();
  const rows = page.getByRole("region", { name: "Written for closed panes" }).getByRole("link");
  await expect(rows).toHaveCount(20);
  await rows.first().click();
  await expect(page.getByRole("region", { name: "Not sent" })).toContainText("for 991");
  await button(page, "Discard").click();
  await page.getByRole("link", { name: "All agents" }).click();
  await expect(rows).toHaveCount(19);
});

test("an agent is put to sleep with a tap, is read asleep, and wakes for a message", async ({
  page,
}) => {
  await run("new --name api -- pi");
  await run("prompt api '%say first' --wait");
  await run("show api");
  await pair(page);
  await expect(page.getByRole("link", { name: /^api/ })).toContainText("MiB");
  await open(page, "api");
  await button(page, "Put this agent to sleep").click();
  await expect(button(page, "Wake this agent")).toBeVisible();
  await button(page, "Terminal").click();
  await expect(page.locator(".screen")).toContainText("first");
  await button(page, "Chat").click();
  await expect(chat(page)).toContainText("first");
  await expectUsable(page, "asleep");
  expect((await json("show api")).asleep).toBe(true);

  await send(page, "%say woken");
  await expect.poll(() => said("api", "assistant")).toEqual(["first", "woken"]);
});

test("a limited agent goes on at its reset, or now, and its queue after that", async ({ page }) => {
  await run("new --name api -- codex");
  await pair(page);
  await run("prompt api", "%limit 7200");
  await open(page, "api");
  const card = page.getByRole("region", { name: "This pane waits" });
  await expect(card).toContainText("It has met a limit, which resets at");
  await send(page, "%say afterwards");
  await expect(card).toContainText("Your prompts wait");
  await expectUsable(page, "limited");
  await button(page, "Continue then").click();
  await expect(card).toContainText("It goes on at");
  await button(page, "Cancel").click();
  await expect(card).not.toContainText("It goes on at");

  await run("new --name other -- codex");
  await run("prompt other --wait", "%limit 0");
  await button(page, "Continue now").click();
  await expect.poll(() => said("api", "assistant")).toEqual(["mock reply", "afterwards"]);

  await run("wait api --until done");
  await run("prompt api", "%limit 9000");
  await expect(card).toContainText("It has met a limit");
  await send(page, "%say urgent");
  // The mock model obeys the same text only once.
  await run("prompt other --wait", "%limit 00");
  await button(page, "Send now").click();
  await expect.poll(() => said("api", "assistant")).toEqual(["mock reply", "afterwards", "urgent"]);
});
