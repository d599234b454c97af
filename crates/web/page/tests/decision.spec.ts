import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { button, CLAUDE, expectUsable, json, open, pair, path, run, said, test } from "./harness";

test.use({ viewport: { width: 320, height: 568 } });

const cardOf = (page) => page.getByRole("region", { name: /^(Permission request|Question)$/ });

test("each kind of request is read whole, and takes its every answer", async ({ page }) => {
  const card = cardOf(page);
  const tool = (name, input) => run("prompt ui", `%tool ${name} ${JSON.stringify(input)}`);
  const expectTold = (words) => expect.poll(() => run("--json chat ui")).toMatch(words);
  writeFileSync(path("project/notes.txt"), "kept\nold\n");
  await run(`new --name ui -- ${CLAUDE}`);
  await tool("Read", { file_path: path("project/notes.txt") });
  await pair(page);

  await button(page, "Reply to ui").click();
  const names = Array.from({ length: 90 }, (_, it) => `file${it}`).join(" ");
  await page.getByRole("textbox", { name: "Prompt" }).fill(`%run touch ${names}; touch LAST`);
  await expectUsable(page, "reply");
  await page.route("**/pane.show", (route) => route.abort());
  await button(page, "Send").click();
  await run("wait ui --until blocked");
  await open(page, "ui");
  await expect(button(page, "Try again")).toBeVisible();
  await expect(button(page, "Allow")).toHaveCount(0);
  await page.unrouteAll();
  await button(page, "Try again").click();
  await expect(card).toContainText("file89; touch LAST");
  await expect(card.getByText("More below")).toBeInViewport();
  await expect(button(page, "Allow")).toBeEnabled();
  await expectUsable(page, "command");
  await card.getByRole("group").press("End");
  await expect(card.getByText("More below")).toBeHidden();

  await page.route("**/pane.answer", (route) => route.abort());
  await button(page, "Deny and say why").click();
  await page.getByRole("textbox", { name: "Reason" }).fill("use the PELICAN script");
  await button(page, "Deny").click();
  await expect(card.getByRole("alert")).toContainText("cannot be reached");
  await page.unrouteAll();
  await button(page, "Deny").click();
  await expectTold(/PELICAN/);
  expect(existsSync(path("project/LAST"))).toBe(false);

  await tool("Write", { file_path: path("project/notes.txt"), content: "kept\nnew\n" });
  await expect(card).toContainText(/notes\.txt \+1 −1.*-old\s+\+new/s);
  const always = card.getByRole("button", { name: /^Always allow .+/ });
  await expect(always).toBeEnabled();
  await expectUsable(page, "edit");
  await always.click();
  await expect.poll(() => readFileSync(path("project/notes.txt"), "utf8")).toBe("kept\nnew\n");

  const options = ["Lint", "Tests"].map((label) => ({ label, description: `Runs the ${label}` }));
  const questions = [
    { question: "Which checks?", header: "Checks", multiSelect: true, options },
    { question: "Which first?", header: "First", multiSelect: false, options },
  ];
  await tool("AskUserQuestion", { questions });
  await expect(card).toContainText("Runs the Lint");
  for (const name of ["Lint", "Tests"]) await card.getByRole("checkbox", { name }).check();
  await expect(button(page, "Answer")).toBeDisabled();
  await card.getByRole("textbox").last().fill("the HERON one");
  await button(page, "Expand").click();
  await expectUsable(page, "questions");
  await button(page, "Answer").click();
  await expectTold(/Lint, Tests.*the HERON one/);
  expect(await said("ui", "user")).toHaveLength(4);
});

/** Plays the server's part for one pane's requests, since no agent makes these ones on demand. */
async function stage(page) {
  const pane = await json("new --name staged");
  const decision = {
    prompt: "a line",
    options: ["allow", "deny"],
    permission: true,
    revision: "1",
  };
  let socket;
  const server = {
    /** What `pane.show` gives. */
    decisions: [],
    /** The parameters of each `pane.answer`. */
    answers: [],
    losesReplies: false,
    async asks(...requests) {
      const whole = { ...decision, takes_deny: true, takes_reason: true };
      server.decisions = requests.map((it, index) => ({ ...whole, id: `d${index}`, ...it }));
      const decisions = server.decisions.map(({ id, revision }) => ({ ...decision, id, revision }));
      Object.assign(pane, { decisions, agent: { kind: "claude", has_chat: true } });
      server.connects();
    },
    /** Each connection begins with this message. */
    connects: () => socket.send(JSON.stringify({ type: "panes", panes: [pane] })),
  };
  await page.routeWebSocket("**/api/events", (opened) => {
    socket = opened;
    server.connects();
  });
  // After a slow first try, the page would turn to plain HTTP and so to the real server.
  await page.route("**/api/events", (route) => route.abort());
  await page.route("**/pane.show", (route) =>
    route.fulfill({ json: { result: { ...pane, decisions: server.decisions } } }),
  );
  await page.route("**/pane.answer", (route) => {
    server.answers.push(route.request().postDataJSON());
    return server.losesReplies ? route.abort() : route.fulfill({ json: { result: null } });
  });
  await pair(page);
  await open(page, "staged");
  return server;
}

test("a plan hides none of its words", async ({ page }) => {
  const asWritten = [
    "[note]: <> (first definition)",
    "[note]: <> (second definition)",
    'See [the docs](https://example.com/target "a title") and [a.rs](src/a.rs).',
    "```sh and more words\nmake\n```",
    "| a |\n|-|\n| 1 | a cell too many |",
  ];
  const markdown = ["# Steps", "| b |\n|-|\n| 2 |", "A &rarr; B &#x202e;&#27;", ...asWritten];
  const server = await stage(page);
  await server.asks({ request: { kind: "plan", markdown: markdown.join("\n\n") } });
  const card = cardOf(page);
  await expect(card.getByRole("heading")).toHaveText(["Follow this plan?", "Steps"]);
  await expect(card.getByRole("cell")).toHaveText(["2"]);
  await expect(card).toContainText("A → B \\u{202e}\\u{1b}");
  for (const line of asWritten.join("\n").split("\n")) await expect(card).toContainText(line);
});

test("a reason whose reply was lost is not offered as a prompt", async ({ page }) => {
  const server = await stage(page);
  await server.asks({ request: { kind: "dialog", text: "Go on?" } });
  server.losesReplies = true;
  await button(page, "Deny and say why").click();
  await page.getByRole("textbox", { name: "Reason" }).fill("not now");
  await button(page, "Deny").click();
  await expect(cardOf(page).getByRole("alert")).toContainText("cannot be reached");
  server.connects();
  await expect(cardOf(page).getByRole("alert")).toBeHidden();

  // This one gets no reply at all.
  await page.route("**/pane.answer", () => undefined);
  await button(page, "Deny").click();
  await expect(button(page, "Deny")).toBeDisabled();
  await server.asks();
  const over = page.getByRole("region", { name: "A request that is over" });
  await expect(over).toContainText(/reply to your answer was lost.*not now/);
  await expect(over.getByRole("button")).toHaveText(["Close"]);
});

test("a request that changes is read anew, and loses the options that were ticked", async ({
  page,
}) => {
  const asking = (revision, question) => {
    const questions = [{ question, options: [{ label: "Tests" }], takes_several: true }];
    return { revision, digest: question, request: { kind: "questions", questions } };
  };
  const option = page.getByRole("checkbox", { name: "Tests" });
  const server = await stage(page);
  await server.asks(asking("1", "Keep which?"));
  await option.check();

  // The event is of the second revision, and the server has gone on to a third.
  const fetched = page
    .waitForResponse("**/pane.show")
    .then(() => page.waitForResponse("**/pane.show"));
  void server.asks(asking("2", "Keep which?"));
  Object.assign(server.decisions[0], asking("3", "Delete which?"));
  await fetched;
  await expect(cardOf(page)).toContainText(/Keep which\?.*Fetching all of it/);
  await expect(button(page, "Answer")).toBeHidden();
  await expect(option).toBeChecked();

  await server.asks(asking("3", "Delete which?"));
  await expect(cardOf(page)).toContainText("Delete which?");
  await expect(option).not.toBeChecked();
});

test("of two requests one is shown, and one that cannot be allowed says why", async ({ page }) => {
  const input = '{\n  "url": "https://example.com"\n}';
  const obstacle = "a part of the request is not shown";
  const server = await stage(page);
  await server.asks(
    { request: { kind: "dialog", text: "Run…" }, options: ["deny"], obstacle },
    { request: { kind: "tool", name: "WebFetch", input }, digest: "abc" },
  );
  const card = cardOf(page);
  await expect(card).toContainText("A part of the request is not shown. Open the terminal");
  await expect(card.locator(".buttons button")).toHaveText(["Deny", "Deny and say why"]);

  await button(page, "1 of 2 ›").click();
  await expect(card).toContainText(/Use this tool\?.*WebFetch/);
  await expect(card.locator("pre")).toHaveText(input);
  await button(page, "Allow").click();
  await expect
    .poll(() => server.answers)
    .toMatchObject([{ decision: "d1", choice: "allow", digest: "abc" }]);
});
