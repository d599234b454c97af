// The request for each step that a task offers.
import { signal } from "@preact/signals";
import { call } from "../net/api";
import type { TaskProblem, TaskStep, TaskView } from "../protocol";
import { Once } from "./once";
import { link } from "./route";
import { warned } from "./start-form";
import { counted } from "./words";

/** What the user has agreed to, on the way past the server's guards. */
export interface Consent {
  commit?: string;
  force?: boolean;
  delete_branch?: boolean;
}

/** What the last removal has said, for the list of tasks, where the page goes after one. */
export const removalNotes = signal<string[]>([]);

const fixes = new Once("fix");

/** Returns what to tell the user. */
export async function take(task: string, step: TaskStep, consent: Consent): Promise<string[]> {
  const { commit, force, delete_branch } = consent;
  switch (step) {
    case "fix_conflict":
      return fix(task, "conflict");
    case "fix_checks":
      return fix(task, "checks");
    case "fix_comments":
      return fix(task, "comments");
    case "merge":
    case "squash": {
      const merged = await call("task.merge", { task, commit, force, squash: step === "squash" });
      const { target, warnings } = merged;
      return [merged.commit ? `Merged into ${target}` : `Nothing is new to ${target}`, ...warnings];
    }
    case "pr": {
      const { branch, remote } = await call("task.pr", { task, commit, force });
      return [`Pushed ${branch} to ${remote}`];
    }
    case "sync": {
      const { base, commits, warnings } = await call("task.sync", { task, commit, force });
      return [`Brought in ${counted(commits, "commit")} of ${base}`, ...warnings];
    }
    case "reopen":
    case "reset":
      goTo(await call(`task.${step}`, { task }));
      return [];
    case "remove": {
      const { warnings } = await call("task.remove", { task, force, delete_branch });
      removalNotes.value = [`Removed ${task}`, ...warnings];
      location.replace(link("tasks"));
      return [];
    }
  }
}

async function fix(task: string, problem: TaskProblem): Promise<string[]> {
  await fixes.send([task, problem], (key) => call("task.fix", { task, problem, key }));
  return ["The agent gets it when it is ready"];
}

export function goTo({ name, pane, warnings, remedies }: TaskView): void {
  warned.change({ [name]: warnings.length > 0 ? { warnings, remedies } : undefined });
  location.assign(pane ? link(pane) : link("task", name));
}
