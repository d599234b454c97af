import { execFileSync } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { button, expectUsable, instance, json, open, pair, path, run, said, test } from "./harness";

const git = (cwd: string, ...words: string[]) =>
  execFileSync("git", words, { cwd, env: instance.env, encoding: "utf8" }).trim();

function commit(cwd: string, file: string, text: string) {
  writeFileSync(join(cwd, file), text);
  git(cwd, "add", file);
  git(cwd, "commit", "--message", file);
}

test("a task is corrected, merged, removed and brought back on a phone", async ({ page }) => {
  await page.setViewportSize({ width: 320, height: 640 });
  const { worktree } = await json("task new fix --agent pi --prompt '%say ready'");
  await run("wait fix --until done");
  await pair(page);
  commit(worktree, "README", "ours\n");
  commit(path("project"), "README", "theirs\n");
  await expect(page.getByRole("link", { name: /^fix/ })).toContainText(
    "would conflict +1 -1 1 behind",
  );
  await expectUsable(page, "task-list");
  await open(page, "fix");
  await button(page, "Task").click();
  await button(page, "Ask the agent to resolve the conflict").click();
  await expect.poll(() => said("fix", "user")).toContainEqual(expect.stringContaining("README"));
  await expect.poll(() => said("fix", "assistant")).toHaveLength(2);
  await run("wait fix --until done");
  await expectUsable(page, "task-conflict");

  commit(worktree, "README", "theirs\n");
  await button(page, "Sync with its base").click();
  await expect(page.getByText("Brought in 1 commit of main.")).toBeVisible();
  writeFileSync(join(worktree, "work"), "new\n");
  await page.reload();
  await expect(page.getByText("1 uncommitted file")).toBeVisible();
  await button(page, "Discard").click();
  await button(page, "Go on").click();
  await expect(page.getByRole("alert")).toContainText("uncommitted changes in work");
  await expect(button(page, "Discard it all the same")).toBeVisible();
  await expectUsable(page, "task-refusal");
  await button(page, "Squash into main").click();
  await page.getByLabel("with this message").fill("Add work");
  await expectUsable(page, "task-question");
  await button(page, "Go on").click();
  await expect(page.getByText("Merged into main.")).toBeVisible();
  expect(git(path("project"), "log", "-1", "--format=%B")).toContain("Add work");

  await page.getByRole("link", { name: "All agents" }).click();
  await page.getByRole("link", { name: "All tasks" }).click();
  page.once("dialog", (it) => it.accept());
  await button(page, "Remove all merged").click();
  await expect(page.getByText("Removed 1 task.")).toBeVisible();
  await expect(button(page, "Restore fix")).toBeVisible();
  await expectUsable(page, "tasks");
  await button(page, "Restore fix").click();
  await button(page, "Reopen").click();
  await expect(page.getByText("Agent: ready")).toBeVisible();
});

test("a read-only device sees a task's checks, and can take no step", async ({ page }) => {
  await page.setViewportSize({ width: 320, height: 640 });
  const found = {
    number: 7,
    url: "https://example.com/o/r/pull/7",
    state: "OPEN",
    isDraft: false,
    headRefOid: "",
    statusCheckRollup: [
      { name: "<b>test</b> on a system with a long name", conclusion: "FAILURE" },
      { name: "lint", conclusion: "SUCCESS", detailsUrl: "https://example.com/lint" },
    ],
  };
  writeFileSync(path("bin/gh"), `#!/bin/sh\necho '${JSON.stringify(found)}'`, { mode: 0o755 });
  appendFileSync(path("home/.profile"), `\nPATH=${path("bin")}:$PATH\n`);
  await run("task new seen --agent pi");
  await run("task checks seen");
  await run("close seen");
  const { url, token } = await pair(page, "--read-only");
  await open(page, "seen");
  await expect(page.getByRole("region", { name: "Pull request" })).toContainText(
    /<b>test<\/b>.*Failed.*lint.*Passed/,
  );
  await expect(page.getByRole("region", { name: "Task" }).getByRole("button")).toHaveText([
    "Refresh",
  ]);
  await expectUsable(page, "task-checks");
  for (const step of "merge pr sync fix reopen reset remove remove_merged restore".split(" ")) {
    const reply = await fetch(`${url}/api/call/task.${step}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify({ task: "seen", problem: "checks" }),
    });
    expect((await reply.json()).error.message, step).toContain("read-only");
  }
});
