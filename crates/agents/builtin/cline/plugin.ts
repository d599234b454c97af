// Reports Cline's conversations and turns. `rekindle agents install` writes this file.

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

import { reporter, takeNote } from "../hook.ts";

/** Rekindle fills this in, since a fork of the agent reports under its own name. */
const AGENT = "{agent}";
const TYPED = /<user_input mode="(?<mode>\w+)">(?<prompt>.*)<\/user_input>/s;
/** Cline fails a plugin's call that takes 3 s, which recording an event may on a busy machine. */
const LONGEST_WAIT_MS = 1000;
const LONGEST_WAIT_FOR_NOTE_MS = 2000;

interface Setup {
  session?: { sessionId?: string };
  workspaceInfo?: { rootPath?: string };
}

interface Context {
  snapshot: {
    agentId: string;
    parentAgentId?: string | null;
    messages: { role: string; content: { text?: string }[] }[];
  };
}

interface ToolContext extends Context {
  toolCall: { toolCallId: string; toolName: string };
  input: Record<string, unknown>;
}

interface Call {
  tool_call_id: string;
  tool_name: string;
  tool_input: object;
  agent_id: string | undefined;
}

interface EndContext extends Context {
  result: { status: string; outputText?: string; error?: { message?: string } };
}

const report = reporter(AGENT);
let ids = {};
/** Cline asks about a call before it turns to the next, so only each agent's latest may be open. */
const latest = new Map<string, Call>();

let lastReport: Promise<void> | undefined;

function record(event: string, fields: object): void {
  lastReport = report?.(event, { ...ids, ...fields });
}

/** Events are recorded in order, also those that this has stopped waiting for. */
async function recorded(): Promise<void> {
  await Promise.race([lastReport, pause(LONGEST_WAIT_MS, undefined, { ref: false })]);
}

/** Subagents run the same hooks, and their turns are not the pane's. */
function recordOwn({ snapshot }: Context, event: string, fields = {}): void {
  if (!snapshot.parentAgentId) record(event, fields);
}

function startCall({ snapshot, toolCall, input }: ToolContext): void {
  const { agentId, parentAgentId } = snapshot;
  endCall(agentId);
  if (parentAgentId && latest.get(parentAgentId)?.tool_name === "spawn_agent") {
    endCall(parentAgentId);
  }
  const call = {
    tool_call_id: toolCall.toolCallId,
    tool_name: toolCall.toolName,
    tool_input: inUsualForm(toolCall.toolName, input),
    agent_id: parentAgentId ? agentId : undefined,
  };
  latest.set(agentId, call);
  // The workspace is the whole repository, and a tool runs where Cline does.
  record("PreToolUse", { ...call, cwd: process.cwd() });
}

function endCall(agentId: string): void {
  const call = latest.get(agentId);
  latest.delete(agentId);
  if (call) record("PostToolUse", call);
}

function ask(context: ToolContext): void {
  const { question, options } = context.input;
  const labelled = Array.isArray(options) ? options.map((label: unknown) => ({ label })) : [];
  recordOwn(context, "Question", { tool_input: { questions: [{ question, options: labelled }] } });
}

export default {
  name: "rekindle-hooks",
  manifest: { capabilities: ["hooks"] },

  setup(_api: unknown, { session, workspaceInfo }: Setup): void {
    if (!session?.sessionId) return;
    const transcript = transcriptOf(session.sessionId);
    const cwd = workspaceInfo?.rootPath;
    ids = { session_id: session.sessionId, transcript_path: transcript, cwd };
    record("SessionStart", { source: hasPast(transcript) ? "resume" : "startup" });
  },

  hooks: {
    async beforeRun(context: Context): Promise<{ appendContext?: string | undefined }> {
      const last = context.snapshot.messages.findLast((message) => message.role === "user");
      const text = last?.content.map((part) => part.text).join("");
      const typed = TYPED.exec(text ?? "")?.groups;
      recordOwn(context, "UserPromptSubmit", { ...typed });
      const note = context.snapshot.parentAgentId
        ? undefined
        : takeNote(AGENT, typed?.prompt, LONGEST_WAIT_FOR_NOTE_MS);
      await recorded();
      return { appendContext: await note };
    },

    beforeTool(context: ToolContext): Promise<void> {
      startCall(context);
      if (context.toolCall.toolName === "ask_question") ask(context);
      return recorded();
    },

    afterTool({ snapshot: { agentId }, toolCall }: ToolContext): Promise<void> {
      if (latest.get(agentId)?.tool_call_id === toolCall.toolCallId) endCall(agentId);
      return recorded();
    },

    afterRun(context: EndContext): Promise<void> {
      endCall(context.snapshot.agentId);
      const { status, outputText, error } = context.result;
      if (status === "completed") recordOwn(context, "Stop", { text: outputText });
      else if (status === "aborted") recordOwn(context, "Interrupt");
      else recordOwn(context, "StopFailure", { error: error?.message });
      return recorded();
    },
  },
};

function inUsualForm(tool: string, input: Record<string, unknown>): object {
  if (tool === "run_commands") {
    const { commands, ...rest } = input;
    const areTexts = Array.isArray(commands) && commands.every((it) => typeof it === "string");
    return areTexts ? { ...rest, command: commands.join("\n") } : input;
  }
  if (tool !== "editor") return input;
  // The editor inserts if it is given a line, and makes a file that is missing, whatever else it has.
  const { path, old_text, new_text, insert_line } = input;
  if (insert_line != null) return { path, new_text, insert_line };
  return existsSync(String(path)) ? { path, old_text, new_text } : { path, content: new_text };
}

function transcriptOf(id: string): string {
  const { CLINE_DATA_DIR, CLINE_DIR, CLINE_SESSION_DATA_DIR } = process.env;
  const data = CLINE_DATA_DIR ?? resolve(CLINE_DIR ?? resolve(homedir(), ".cline"), "data");
  return resolve(CLINE_SESSION_DATA_DIR ?? resolve(data, "sessions"), id, `${id}.messages.json`);
}

function hasPast(transcript: string): boolean {
  try {
    const { messages } = JSON.parse(readFileSync(transcript, "utf8")) as { messages: unknown[] };
    return messages.length > 0;
  } catch {
    return false;
  }
}
