import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import {
  button,
  CLAUDE,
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

const chat = (page) => page.getByRole("region", { name: "Chat" });

test("a resumed Codex chat is there before any turn, and goes on", async ({ page }) => {
  await run("new --name api -- codex");
  await run("prompt api '%say before the reboot' --wait");
  await pair(page);
  for (let reboots = 0; reboots < 2; reboots++) {
    await run("server stop");
    await run("server start");
    await page.reload();
    await open(page, "api");
    await expect(chat(page)).toContainText("Agent: before the reboot");
    await page.reload();
    await expect(chat(page)).toContainText("Agent: before the reboot");
  }
  expect((await json("show api")).agent.origin).not.toBe("hook");
  await send(page, "%say after it");
  await expect(chat(page)).toContainText("Agent: after it");
  await expect(chat(page).getByText("%say after it")).toHaveCount(1);
});

test("it catches up after an outage, and sends no prompt twice", async ({ page, context }) => {
  await run(`new --name ui -- ${CLAUDE}`);
  await run("prompt ui '%say one' --wait");
  await pair(page);
  await open(page, "ui");

  await context.setOffline(true);
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  await run("prompt ui '%say two' --wait");
  await send(page, "%say three");
  await expect(page.getByText("Will be sent when Rekindle is back")).toBeVisible();
  await context.setOffline(false);
  await expect(chat(page)).toContainText(/Agent: two.*Agent: three/s);

  // The prompt arrives, but its reply is lost, and then so are the server and the page.
  await loseReplies(page, "pane.queue");
  await send(page, "%say four");
  await run("wait ui --match '● four'");
  await killServer();
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  await page.evaluate(() => navigator.serviceWorker.ready);
  await page.reload();
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  await run("server start");
  await send(page, "%say five");
  await expect(chat(page)).toContainText(/Agent: four.*Agent: five/s);
  expect(await said("ui", "user")).toEqual(
    ["one", "two", "three", "four", "five"].map((it) => `%say ${it}`),
  );
});

test("prompts wait in the server, through a request and a restart, unless they are taken back", async ({
  page,
}) => {
  await run(`new --name ui -- ${CLAUDE}`);
  await run("prompt ui '%run touch it'");
  await run("wait ui --until blocked");
  await pair(page);
  await open(page, "ui");
  for (const word of ["first", "regretted", "second"]) await send(page, `%say ${word}`);
  await expect(button(page, "Take back")).toHaveCount(3);
  await expectUsable(page, "queue");
  await button(page, "Take back").nth(1).click();
  await expect(page.getByRole("textbox", { name: "Prompt" })).toHaveValue("%say regretted");

  await page.evaluate(() => localStorage.clear());
  await page.goto("about:blank");
  await pair(page);
  await open(page, "ui");
  await send(page, "%say from a thief");
  await expect(button(page, "Take back")).toHaveCount(3);
  await run(`web revoke ${(await json("web devices")).at(-1).id}`);

  await run("server restart");
  await run("answer ui allow");
  await expect.poll(async () => (await json("show ui")).queue).toEqual([]);
  await expect
    .poll(() => said("ui", "user"))
    .toEqual(["%run touch it", "%say first", "%say second"]);
});

test("a draft in the agent's box can be replaced, and is kept", async ({ page }) => {
  await run(`new --name ui -- ${CLAUDE}`);
  await run("prompt ui '%say hi' --wait");
  await run("send ui 'half a thought'");
  await run("wait ui --match 'half a thought'");
  await pair(page);
  await open(page, "ui");
  await send(page, "%say instead");
  await expect(chat(page)).toContainText('the input box holds "half a thought"');
  await expectUsable(page, "draft");
  await button(page, "Replace the draft").click();
  await expect(chat(page)).toContainText("Agent: instead");
  await expect(chat(page)).toContainText("Was in the input box");
  await expectUsable(page, "draft-kept");
  await button(page, "Take back").click();
  await expect(page.getByRole("textbox", { name: "Prompt" })).toHaveValue("half a thought");
});

test("no hooks, empty and missing read differently", async ({ page }) => {
  // Its hooks are not installed.
  await run("new --name unknown -- gemini");
  await run(`new --name empty -- ${CLAUDE}`);
  await pair(page);
  await open(page, "unknown");
  await expect(chat(page)).toContainText("runs without hooks");
  await expectUsable(page, "add-hooks");
  await button(page, "Add hooks").click();
  await expect(chat(page)).toContainText("Nothing has been said yet");
  await expect(button(page, "Add hooks")).toBeHidden();
  await open(page, "empty");
  await expect(chat(page)).toContainText("Nothing has been said yet");
  await send(page, "hello");
  await expect(chat(page)).toContainText("Agent: mock reply");
  const { conversation, transcript } = (await json("show empty")).agent;
  await run("prompt empty /exit");
  await expect(button(page, "Resume")).toBeVisible();
  rmSync(transcript);
  await page.reload();
  await expect(chat(page)).toContainText("Agent: mock reply");
  await run(`forget ${conversation}`);
  await expect(chat(page)).toContainText("The transcript is missing");
});

test("a transcript reads well on a narrow screen, and is never markup", async ({ page }) => {
  await page.setViewportSize({ width: 320, height: 640 });
  await run(`new --name ui -- ${CLAUDE}`);
  await run("prompt ui hello --wait");
  const { transcript } = (await json("show ui")).agent;
  await run("prompt ui /exit");
  await run("wait ui --until resumable");
  let rows = 0;
  const row = (type, content, toolUseResult?) =>
    JSON.stringify({ uuid: `u${++rows}`, type, message: { content }, toolUseResult }) + "\n";
  const answer = (text) => row("assistant", [{ type: "text", text }]);
  writeFileSync(transcript, Array.from({ length: 100 }, (_, it) => answer(`line ${it}.`)).join(""));
  await pair(page);
  await open(page, "ui");
  await expect(page.getByText("line 99.")).toBeInViewport();
  await expect(page.getByText("line 59.")).toHaveCount(0);
  await button(page, "Show earlier").click();
  await expect(page.getByText("line 20.")).toBeAttached();
  await expect(page.getByText("line 60.")).toBeInViewport();

  const hostile = [
    "<script>document.title = 'owned'</script>",
    "<img src=http://127.0.0.2/a onerror=alert(1)>",
    "![remote](http://127.0.0.2/b.png)",
    "[click](javascript:alert(1))",
    "[data](data:text/html,x)",
  ];
  const markdown =
    "## Plan\n\n1. **Bold** and `a < b`\n2. [docs](https://example.com/)\n\n```rust\nfn main() {}\n```\n\n| a | b |\n|-|-|\n| 1 | 2 |";
  const edit = { file_path: "src/main.rs", old_string: "old line", new_string: "new line" };
  appendFileSync(transcript, answer(hostile.join("\n\n")) + answer(markdown));
  appendFileSync(
    transcript,
    row("assistant", [{ type: "tool_use", id: "t", name: "Edit", input: edit }]),
  );
  for (const text of hostile) await expect(chat(page)).toContainText(text);
  await expect(page.getByText("line 60.")).toBeInViewport();
  await expect(chat(page).locator("script, img")).toHaveCount(0);
  await expect(chat(page).getByRole("link")).toHaveText(["docs"]);
  await expect(chat(page).getByRole("code")).toHaveText(["a < b", "fn main() {}", "src/main.rs"]);
  await expect(chat(page).getByRole("cell")).toHaveText(["1", "2"]);

  await expect(page.getByText("+new line")).toHaveCount(0);
  await page.locator("summary", { hasText: "Edit" }).click();
  await expect(page.getByText("+new line")).toBeVisible();
  appendFileSync(
    transcript,
    row("user", [{ type: "tool_result", tool_use_id: "t", content: "applied" }]),
  );
  await expect(page.getByText("applied")).toBeAttached();
  await page.getByText("applied").scrollIntoViewIfNeeded();
  await expectUsable(page, "markdown");

  const folder = "/home/dev/project/crates/server/src/panes";
  const call = (name, input, content, is_error = false, details?) =>
    row("assistant", [{ type: "tool_use", id: `t${rows}`, name, input }]) +
    row("user", [{ type: "tool_result", tool_use_id: `t${rows - 1}`, content, is_error }], details);
  const write = (name) => ({ file_path: `${folder}/${name}`, content: "new\n" });
  const hunk = { oldStart: 1, oldLines: 2, newStart: 1, newLines: 1, lines: ["-a", "-b", "+new"] };
  appendFileSync(
    transcript,
    call("Bash", { command: "cd api\nmake", timeout: 9 }, "\x1b[31mbroken\x1b[0m", true) +
      call("Write", write("refused.rs"), "No.", true) +
      call("Write", write("unknown.rs"), "ok") +
      call("Write", write("replaced_as_a_whole.rs"), "ok", false, { structuredPatch: [hunk] }) +
      answer(
        `A &rarr; B &#38;amp; \`&lt;\`, in [owner.rs](${folder}/owner.rs:12) and [here](a.rs:3).\n\n` +
          `| File | Change | Lines |\n|-|-|-|\n| \`${folder}/answering.rs\` | Waits for the hook | 12 |`,
      ),
  );
  await expect(chat(page)).toContainText("A → B &amp; &lt;, in owner.rs and here (a.rs:3).");
  await page.getByText("line 60.").scrollIntoViewIfNeeded();
  await button(page, "Jump to the latest message").click();
  await expect(page.getByRole("cell", { name: "12" })).toBeInViewport({ ratio: 1 });
  await expect(button(page, "Jump to the latest message")).toBeHidden();
  await expectUsable(page, "table");

  const heading = (words) => page.locator("summary", { hasText: words });
  await expect(heading("refused.rs")).toHaveText(/^✗.*refused\.rsnot done$/);
  await expect(heading("unknown.rs")).toHaveText(/^✓.*unknown\.rs$/);
  await expect(heading("replaced_as")).toContainText("+1 −2");
  await page.getByText("replaced_as_a_whole.rs").scrollIntoViewIfNeeded();
  await expect(page.getByText("replaced_as_a_whole.rs")).toBeInViewport({ ratio: 0.99 });
  await heading("refused.rs").click();
  await heading("Bash").click();
  await expect(page.locator("details", { hasText: "Bash" }).locator("pre")).toHaveText([
    "cd api\nmake",
    "broken",
  ]);
  await page.getByText("This edit was denied or failed.").scrollIntoViewIfNeeded();
  await expectUsable(page, "calls");
});

test("a search is narrowed, and its hit opens at the words in a tool's output", async ({
  page,
}) => {
  await page.setViewportSize({ width: 320, height: 640 });
  await run("new --name a -- pi");
  await run("prompt a --wait", "%run seq 200; echo '<b>😀' PELI''CAN; seq 200");
  await run("prompt a --wait", `%say ${"many words ".repeat(300)}`);
  await pair(page, "--read-only");
  await expectUsable(page, "search-link");
  await page.getByRole("link", { name: "Search" }).click();
  await page.getByRole("searchbox").fill("pelican");
  const hit = page.getByRole("link", { name: /^Tool: .*<b>😀 PELICAN/ });
  await expect(hit.locator("mark")).toHaveText("PELICAN");
  await page.getByLabel("Agent", { exact: true }).selectOption("pi");
  await page.getByLabel("Project").selectOption("project");
  await page.getByLabel("Time").selectOption("Past day");
  await expectUsable(page, "search");

  await hit.click();
  const isInSight = () => {
    const place = [...(CSS.highlights.get("sought") ?? [])][0]?.getBoundingClientRect();
    return place && document.elementFromPoint(place.x + 2, place.y + 2)?.tagName;
  };
  await expect.poll(() => page.evaluate(isInSight)).toBe("PRE");
  await expectUsable(page, "search-hit");
  await page.getByRole("link", { name: "Back to the search" }).click();
  await page.getByRole("searchbox").fill("pelicans");
  await expect(page.getByText("Nothing was found.")).toBeVisible();
});

test("a removed task's conversation is read at any message, and reopened", async ({ page }) => {
  await page.setViewportSize({ width: 320, height: 640 });
  await run("task new gone --agent pi");
  await run("prompt gone '%say the start' --wait");
  await run("prompt gone --wait", `%say ${"many words ".repeat(300)}the end`);
  const id = (await json("show gone")).agent.conversation;
  const first = JSON.parse((await run("--json chat gone")).split("\n")[0]).id;
  await run("task rm gone");

  const { url } = await pair(page, "--read-only");
  await page.getByRole("link", { name: "Past conversations" }).click();
  await page.getByRole("link", { name: "removed task" }).click();
  await expect(page.getByText(/^Agent: many words/)).toBeInViewport();
  await expect(page.getByText("You: %say the start")).not.toBeInViewport();
  await expect(page.getByText("This device is read-only.")).toBeVisible();
  expect(await json("ls")).toEqual([]);

  await page.evaluate(() => localStorage.clear());
  await page.goto("about:blank");
  await pair(page);
  await page.goto(new URL(`#/past/${id}/${encodeURIComponent(first)}`, url).href);
  await expect(page.getByText("You: %say the start")).toBeInViewport();
  await expectUsable(page, "past-chat");
  await expect(page.getByText("goes on in the main checkout")).toBeVisible();
  await button(page, "Reopen").click();
  await expect(button(page, "Close this pane")).toBeVisible();
  expect((await json("show gone")).cwd).toBe(path("project"));
});

test("a pane's tokens lead to the sums and the account's quota", async ({ page }) => {
  await page.setViewportSize({ width: 320, height: 640 });
  await run("new --name a -- codex");
  await run("prompt a hello --wait");
  await pair(page, "--read-only");
  await open(page, "a");
  const line = page.getByRole("link", { name: /^Context \d+%.*k in, \d+ out.*Quota 25% of 5h/ });
  await expect(line).toBeVisible();
  await expectUsable(page, "usage-line");
  await line.click();
  await expect(page.getByText("40% of 7d used")).toBeVisible();
  await button(page, "Model").click();
  await expect(page.getByRole("rowheader", { name: "mock-model" })).toBeVisible();
  await expectUsable(page, "usage");
});
