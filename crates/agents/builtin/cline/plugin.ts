// Reports Cline's conversations and turns. `rekindle agents install` writes this file.

import { readFileSync } from "node:fs";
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
    parentAgentId?: string | null;
    messages: { role: string; content: { text?: string }[] }[];
  };
}

interface ToolContext extends Context {
  toolCall: { toolName: string };
  input: { question?: string; options?: unknown };
}

interface EndContext extends Context {
  result: { status: string; outputText?: string; error?: { message?: string } };
}

const report = reporter(AGENT);
let ids = {};

/** Subagents run the same hooks, and nothing that they do is the pane's. */
async function send({ snapshot }: Context, event: string, fields = {}): Promise<void> {
  if (!snapshot.parentAgentId) await report?.(event, { ...ids, ...fields });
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
      if (context.toolCall.toolName !== "ask_question") return;
      const { question, options } = context.input;
      const labelled = Array.isArray(options) ? options.map((label: unknown) => ({ label })) : [];
      await send(context, "Question", {
        tool_input: { questions: [{ question, options: labelled }] },
      });
    },

    async afterTool(context: ToolContext): Promise<void> {
      if (context.toolCall.toolName === "ask_question") await send(context, "PostToolUse");
    },

    afterRun(context: EndContext): Promise<void> {
      const { status, outputText, error } = context.result;
      if (status === "completed") return send(context, "Stop", { text: outputText });
      if (status === "aborted") return send(context, "Interrupt");
      return send(context, "StopFailure", { error: error?.message });
    },
  },
};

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
