// Reports Letta Code's conversations and turns. `rekindle agents install` writes this file.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";

import { reporter, takeNote } from "../hook.ts";

/** Rekindle fills this in, since a fork of the agent reports under its own name. */
const AGENT = "{agent}";

interface Place {
  agentId: string | null;
  conversationId: string | null;
}

interface Input {
  role?: string;
  content?: string | { type?: string; text?: string }[];
}

interface Call extends Place {
  toolCallId: string | null;
  toolName: string;
  args: object;
}

interface Events {
  conversation_open: Place & { reason: string };
  conversation_close: Place & { reason: string };
  turn_start: Place & { input: Input[] };
  turn_end: Place & { assistantMessage?: string };
  tool_end: Call;
  llm_start: Place & { model: string };
}

interface Context {
  cwd: string;
  permissionMode: string | null;
}

interface Letta {
  capabilities: { permissions?: boolean; events: { llm?: boolean; tools?: boolean } };
  permissions: {
    register(overlay: {
      id: string;
      description: string;
      check(call: Call & Context & { phase: string }): Promise<void>;
    }): unknown;
  };
  events: {
    on<E extends keyof Events>(
      name: E,
      handler: (event: Events[E], context: Context) => Promise<void> | undefined,
    ): unknown;
  };
}

export default function activate({ capabilities, events, permissions }: Letta): void {
  const report = reporter(AGENT);
  // A subagent is another process, which loads the same mods.
  if (!report || process.env.LETTA_CODE_AGENT_ROLE === "subagent") return;
  let model: string | undefined;

  const send = (event: string, place: Place, { cwd, permissionMode }: Context, fields = {}) =>
    report(event, { ...identify(place), cwd, permission_mode: permissionMode, ...fields });

  events.on("conversation_open", (event, context) => {
    const { transcript_path: transcript } = identify(event);
    // Letta Code says "startup" for a launch that resumes, too.
    const isBlank = event.reason === "new" || (transcript !== undefined && !existsSync(transcript));
    return send("SessionStart", event, context, { source: isBlank ? "startup" : "resume" });
  });
  events.on("conversation_close", (event, context) => send("SessionEnd", event, context));
  events.on("turn_start", async (event, context) => {
    const prompt = promptIn(event.input);
    await send("UserPromptSubmit", event, context, { prompt });
    const note = await takeNote(AGENT, prompt);
    if (note) event.input = withReminder(event.input, note);
  });
  events.on("turn_end", (event, context) =>
    send("Stop", event, context, { text: event.assistantMessage, model }),
  );
  if (capabilities.permissions && capabilities.events.tools) {
    permissions.register({
      id: "rekindle",
      description: "Tells Rekindle of each call before it is asked about, and decides nothing.",
      async check(call) {
        if (call.phase === "approval") await send("PreToolUse", call, call, described(call));
      },
    });
    events.on("tool_end", (call, context) => send("PostToolUse", call, context, described(call)));
  }
  if (!capabilities.events.llm) return;
  events.on("llm_start", (event) => {
    model = event.model;
    return undefined;
  });
}

/** Each agent has a conversation called "default", which `--conversation` knows by the agent's id. */
function identify({ agentId, conversationId }: Place) {
  const isDefault = (conversationId ?? "default") === "default";
  const id = (isDefault ? agentId : conversationId) ?? "";
  // The cloud keeps its conversations to itself.
  if (!/^(agent-)?local-/.test(id)) return { session_id: id };
  const { LETTA_CONFIG_DIR, LETTA_LOCAL_BACKEND_DIR } = process.env;
  const home = LETTA_CONFIG_DIR ?? resolve(homedir(), ".letta");
  const store = LETTA_LOCAL_BACKEND_DIR ?? resolve(home, "lc-local-backend");
  const name = Buffer.from(`${isDefault ? "default" : "conversation"}:${id}`).toString("base64url");
  return {
    session_id: id,
    transcript_path: resolve(store, "conversations", name, "messages.jsonl"),
  };
}

function described({ toolCallId, toolName, args }: Call): object {
  return { tool_call_id: toolCallId, tool_name: toolName, tool_input: args };
}

function promptIn(input: Input[]): string | undefined {
  const content = input.findLast((item) => item.role === "user")?.content;
  return typeof content === "string" ? content : content?.at(-1)?.text;
}

/** Letta Code puts its own reminders in this form before a prompt, and does not show them. */
function withReminder(input: Input[], note: string): Input[] {
  const reminder = { type: "text", text: `<system-reminder>\n${note}\n</system-reminder>` };
  const prompt = input.findLast((item) => item.role === "user");
  const { content = [] } = prompt ?? {};
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
  return input.map((item) => (item === prompt ? { ...item, content: [reminder, ...parts] } : item));
}
