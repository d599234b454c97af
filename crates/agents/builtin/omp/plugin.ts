// Reports oh-my-pi's conversations and turns. Loaded with `omp -e plugin.ts`.

import { type Report, reporter, takeNote } from "../hook.ts";
import { type Call, type Dialogs, watchDialogs } from "./dialogs.ts";

/** Rekindle fills this in, since a fork of the agent reports under its own name. */
const AGENT = "{agent}";

interface Message {
  role: string;
  content: { type: string; text?: string }[];
  stopReason?: string;
  errorMessage?: string;
}

interface Events {
  session_start: unknown;
  session_switch: { reason: string };
  session_branch: unknown;
  before_agent_start: { prompt?: string };
  agent_start: unknown;
  tool_execution_start: { toolCallId: string; args: unknown };
  tool_approval_requested: { toolCallId: string; toolName: string };
  tool_execution_end: { toolCallId: string };
  auto_retry_end: { finalError?: string };
  agent_end: { messages: Message[]; willContinue?: boolean };
}

interface Context {
  cwd: string;
  hasUI: boolean;
  ui: Dialogs;
  model?: { provider: string; id: string; contextWindow?: number };
  getAsyncJobSnapshot?(): { running: { label: string }[] } | null;
  sessionManager: {
    getSessionId(): string;
    getSessionFile(): string | undefined;
    getEntries(): { type: string }[];
  };
}

interface Omp {
  on<E extends keyof Events>(event: E, handler: (event: Events[E], ctx: Context) => unknown): void;
}

export default function rekindle(omp: Omp): void {
  const report = reporter(AGENT);
  if (!report) return;
  let ids = {};
  let prompt: string | undefined;
  let isWorking = false;
  // Both are by a call's id.
  const inputs = new Map<string, unknown>();
  const awaited = new Map<string, Call>();

  const send: Report = (event, fields, waiter) => report(event, { ...ids, ...fields }, waiter);
  const endTurn = (event: string, fields = {}) => {
    if (isWorking) void send(event, fields);
    isWorking = false;
  };
  const enter = (source: string) => {
    isWorking = false;
    void send("SessionStart", { source });
  };
  // Each subagent loads this extension too, and has no interface.
  const on: Omp["on"] = (name, handler) =>
    omp.on(name, (event, context) => {
      if (!context.hasUI) return undefined;
      const { cwd, sessionManager: session } = context;
      ids = { session_id: session.getSessionId(), transcript_path: session.getSessionFile(), cwd };
      return handler(event, context);
    });

  on("session_start", (_, context) => {
    // A handler's own dialogs last only as long as it does. The tools use those that it inherits.
    const dialogs = (Object.getPrototypeOf(context) as Partial<Context>).ui ?? context.ui;
    watchDialogs(dialogs, awaited, send);
    const hasPast = context.sessionManager.getEntries().some(({ type }) => type === "message");
    enter(hasPast ? "resume" : "startup");
  });
  on("session_switch", ({ reason }) => enter(reason === "new" ? "clear" : "resume"));
  on("session_branch", () => enter("resume"));

  on("before_agent_start", async (event) => {
    prompt = event.prompt;
    const content = await takeNote(AGENT, prompt);
    return content && { message: { customType: "rekindle-note", content, display: false } };
  });
  on("agent_start", (_, { model }) => {
    const chosen = model && `${model.provider}/${model.id}`;
    const context_window = model?.contextWindow;
    if (!isWorking) void send("UserPromptSubmit", { prompt, model: chosen, context_window });
    isWorking = true;
    // A turn that a background job starts has none.
    prompt = undefined;
  });

  on("tool_execution_start", ({ toolCallId, args }) => void inputs.set(toolCallId, args));
  on("tool_approval_requested", ({ toolCallId, toolName }) => {
    awaited.set(toolCallId, { name: toolName, input: inputs.get(toolCallId) });
  });
  on("tool_execution_end", ({ toolCallId }) => {
    inputs.delete(toolCallId);
    awaited.delete(toolCallId);
  });

  // The turn ends with the error that was to be retried, though it is the user who has stopped it.
  on("auto_retry_end", ({ finalError }) => {
    if (finalError === "Retry cancelled") endTurn("Interrupt");
  });
  on("agent_end", ({ messages, willContinue }, context) => {
    if (willContinue) return;
    const last = messages.findLast(({ role }) => role === "assistant");
    if (last?.stopReason === "error") {
      const pause = /retry-after-ms=(\d+)/.exec(last.errorMessage ?? "")?.[1];
      const resets_at = pause && Date.now() + Number(pause);
      endTurn("StopFailure", { error: last.errorMessage, resets_at });
    } else if (!last || last.stopReason === "aborted") {
      endTurn("Interrupt");
    } else {
      const texts = last.content.flatMap((part) => part.text ?? []);
      const jobs = context.getAsyncJobSnapshot?.()?.running;
      const background_tasks = jobs?.map(({ label }) => ({ description: label }));
      endTurn("Stop", { last_assistant_message: texts.join("\n"), background_tasks });
    }
  });
}
