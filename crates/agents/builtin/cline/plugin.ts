// Reports Cline's conversations and turns. `rekindle agents install` writes this file.

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";

import { reporter } from "../hook.ts";

/** Rekindle fills this in, since a fork of the agent reports under its own name. */
const AGENT = "{agent}";
const TYPED = /<user_input mode="(?<mode>\w+)">(?<prompt>.*)<\/user_input>/s;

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

/** Subagents run the same hooks, and their turns are not the pane's. */
async function send({ snapshot }: Context, event: string, fields = {}): Promise<void> {
  if (!snapshot.parentAgentId) await report?.(event, { ...ids, ...fields });
}

async function startCall({ snapshot, toolCall, input }: ToolContext): Promise<void> {
  const { agentId, parentAgentId } = snapshot;
  await endCall(agentId);
  if (parentAgentId && latest.get(parentAgentId)?.tool_name === "spawn_agent") {
    await endCall(parentAgentId);
  }
  const call = {
    tool_call_id: toolCall.toolCallId,
    tool_name: toolCall.toolName,
    tool_input: inUsualForm(toolCall.toolName, input),
    agent_id: parentAgentId ? agentId : undefined,
  };
  latest.set(agentId, call);
  // The workspace is the whole repository, and a tool runs where Cline does.
  await report?.("PreToolUse", { ...ids, ...call, cwd: process.cwd() });
}

async function endCall(agentId: string): Promise<void> {
  const call = latest.get(agentId);
  latest.delete(agentId);
  if (call) await report?.("PostToolUse", { ...ids, ...call });
}

export default {
  name: "rekindle-hooks",
  manifest: { capabilities: ["hooks"] },

  async setup(_api: unknown, { session, workspaceInfo }: Setup): Promise<void> {
    if (!session?.sessionId) return;
    const transcript = transcriptOf(session.sessionId);
    const cwd = workspaceInfo?.rootPath;
    ids = { session_id: session.sessionId, transcript_path: transcript, cwd };
    await report?.("SessionStart", { ...ids, source: hasPast(transcript) ? "resume" : "startup" });
  },

  hooks: {
    beforeRun(context: Context): Promise<void> {
      const last = context.snapshot.messages.findLast((message) => message.role === "user");
      const text = last?.content.map((part) => part.text).join("");
      return send(context, "UserPromptSubmit", { ...TYPED.exec(text ?? "")?.groups });
    },

    async beforeTool(context: ToolContext): Promise<void> {
      await startCall(context);
      if (context.toolCall.toolName !== "ask_question") return;
      const { question, options } = context.input;
      const labelled = Array.isArray(options) ? options.map((label: unknown) => ({ label })) : [];
      await send(context, "Question", {
        tool_input: { questions: [{ question, options: labelled }] },
      });
    },

    async afterTool({ snapshot: { agentId }, toolCall }: ToolContext): Promise<void> {
      if (latest.get(agentId)?.tool_call_id === toolCall.toolCallId) await endCall(agentId);
    },

    async afterRun(context: EndContext): Promise<void> {
      await endCall(context.snapshot.agentId);
      const { status, outputText, error } = context.result;
      if (status === "completed") return send(context, "Stop", { text: outputText });
      if (status === "aborted") return send(context, "Interrupt");
      return send(context, "StopFailure", { error: error?.message });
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
