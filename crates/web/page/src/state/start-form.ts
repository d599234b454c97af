// What the form for a new agent holds, until what it describes has started.
import { split } from "shlex";
import { call } from "../net/api";
import type { PaneView, TaskView } from "../protocol";
import { Kept } from "./kept";
import { Once } from "./once";
import { link } from "./route";
import { panes, session } from "./world";

/** Stands where an agent's program would. */
export const SHELL = "$SHELL";
/** Git's name for what the main checkout has. The directory may be another task's worktree. */
const REPOSITORY_BASE = "main-worktree/HEAD";

/** The agent and the directory stay for the next start. Flags do not, since they may give permission. */
const FOR_ONE_START = { prompt: "", name: "", flags: "", isTask: false, base: "", branch: "" };

export const form = new Kept("start", {
  ...FOR_ONE_START,
  agent: null as string | null,
  directory: localStorage.getItem("directory"),
});
export type Fields = typeof form.value;

/** By a task's name, what its start warned of, until the user has dismissed that. */
export const warned = new Kept<Record<string, Pick<TaskView, "warnings" | "remedies"> | undefined>>(
  "warned",
  {},
);

const starts = new Once("start");

/** The pane that the form, as it stands, has started without hearing so. */
export function startedPane(): PaneView | undefined {
  const key = starts.keyOf(form.value);
  return panes.value?.find((pane) => pane.key === key);
}

/** Once the user has seen that pane run, the form has done its job. */
export function sawRunning(pane: PaneView): void {
  if (!pane.key || starts.keyOf(form.value) !== pane.key) return;
  starts.settle(pane.key);
  form.change(FOR_ONE_START);
}

export function isTask({ isTask, agent }: Fields): boolean {
  return isTask && agent !== SHELL;
}

export function directoryOf({ directory }: Fields): string {
  return (directory ?? "").trim().replace(/^~(?=\/|$)/, () => session.value?.home ?? "~");
}

/** Returns the link to what it has started. */
export async function start(fields: Fields, skipsSetup = false): Promise<string> {
  const started = await starts.send(fields, (key) => request(fields, key, skipsSetup));
  // The user may have begun to describe the next one meanwhile.
  if (JSON.stringify(form.value) === JSON.stringify(fields)) form.change(FOR_ONE_START);
  return started;
}

async function request(fields: Fields, key: string, no_setup: boolean): Promise<string> {
  const [agent, cwd, name] = [fields.agent ?? "", directoryOf(fields), fields.name.trim()];
  if (agent === SHELL) return link((await call("pane.new", { cwd, name: name || null, key })).id);
  const [flags, prompt] = [split(fields.flags), fields.prompt.trim() || null];
  if (!fields.isTask) {
    const pane = { argv: [agent, ...flags], cwd, prompt, name: name || null, key, once: true };
    return link((await call("pane.new", pane)).id);
  }
  const base = fields.base.trim() || REPOSITORY_BASE;
  const place = { cwd, base, branch: fields.branch.trim() || null };
  const task = await call("task.new", { ...place, name, agent, flags, prompt, no_setup, key });
  const { warnings, remedies } = task;
  warned.change({ [task.name]: warnings.length > 0 ? { warnings, remedies } : undefined });
  return task.pane ? link(task.pane) : link("task", task.name);
}
