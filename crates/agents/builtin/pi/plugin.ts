// Reports Pi's conversations and turns. Loaded with `pi -e pi.ts`.

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

import { ignore, reporter, reportQuit, takeNote } from "../hook.ts";

/** Rekindle fills this in, since a fork of the agent reports under its own name. */
const AGENT = "{agent}";

interface Message {
  role: string;
  content: { type: string; text?: string }[];
  stopReason?: string;
  errorMessage?: string;
}

interface Image {
  type: "image";
  data: string;
  mimeType: string;
}

interface Events {
  session_start: { reason: string };
  session_shutdown: { reason: string };
  session_before_compact: unknown;
  session_compact: unknown;
  model_select: { model: { provider: string; id: string } };
  thinking_level_select: { level: string };
  input: { text: string; images?: Image[] };
  before_agent_start: { prompt?: string };
  agent_start: unknown;
  message_end: { message: Message };
  agent_end: { messages: Message[] };
}

interface Screen {
  getFocusedComponent?(): { addToHistory?(text: string): void } | null;
}

interface Context {
  cwd: string;
  model?: { contextWindow?: number };
  ui: {
    onTerminalInput(handler: (data: string) => undefined): unknown;
    getEditorText(): string;
    setEditorText(text: string): void;
    setWidget(key: string, create: ((screen: Screen) => object) | undefined): void;
  };
  sessionManager: {
    getSessionId(): string;
    getSessionFile(): string | undefined;
    getEntries(): { type: string; customType?: string; data?: unknown }[];
  };
}

interface Pi {
  on<E extends keyof Events>(event: E, handler: (event: Events[E], ctx: Context) => unknown): void;
  appendEntry(type: string, data: string): void;
}

/** How late a retry may start and still count as the same turn. */
const RETRY_SLACK_MS = 1000;
/** A compaction that fails tells extensions nothing. */
const COMPACTION_TIMEOUT_MS = 180_000;
/** Plain, and as the kitty keyboard protocol sends it. */
const ESCAPE_KEYS = ["\x1b", "\x1b[27u", "\x1b[27;1u"];
/** This is the key of `shelve` in `agent.toml`. */
const SHELVE_KEY = "\x1b[24;7~";
/** Pi's history does not outlast it, so a shelved draft is also noted in the conversation's file. */
const DRAFT_ENTRY = "rekindle-draft";
/** These are the words of `image` in `agent.toml`. */
const ATTACHED_IMAGE = /Attached image: (\/.+?\.(png|jpe?g|gif|webp))(?=\s|$)/g;
/** Older releases shrink an image only when the model reads it, and providers refuse a larger one. */
const LARGEST_IMAGE = 3_500_000;

// Pi evaluates this module again for each conversation.
const shared = globalThis as { rekindleWasAsked?: boolean };

export default function rekindle(pi: Pi): void {
  const report = reporter(AGENT);
  if (!report) return;
  // Kept apart from the context, which throws once its conversation is replaced.
  let ids = {};
  let prompt: string | undefined;
  let working = false;
  let errorsInARow = 0;
  let failure: { error: string; timer: NodeJS.Timeout } | undefined;

  const send = (event: string, fields = {}) => report(event, { ...ids, ...fields });
  const forgetFailure = () => {
    clearTimeout(failure?.timer);
    failure = undefined;
  };
  const endTurn = (event: string, fields = {}) => {
    const recorded = working ? send(event, fields) : undefined;
    working = false;
    errorsInARow = 0;
    forgetFailure();
    return recorded;
  };
  const failNow = () => {
    if (failure) void endTurn("StopFailure", { error: failure.error });
  };
  // Extensions are not told whether Pi will retry, but its schedule is known: an error is final
  // once the time for the retry has passed.
  const failAfter = (delay: number, error: string) => {
    forgetFailure();
    failure = { error, timer: setTimeout(failNow, delay + RETRY_SLACK_MS).unref() };
  };

  pi.on("session_start", ({ reason }, { cwd, ui, sessionManager: session }) => {
    ids = { session_id: session.getSessionId(), transcript_path: session.getSessionFile(), cwd };
    // Cancelling a retry raises no event either.
    ui.onTerminalInput((data) => {
      if (failure && ESCAPE_KEYS.includes(data)) void endTurn("Interrupt");
      const draft = data === SHELVE_KEY && ui.getEditorText();
      if (!draft || !addToHistory(ui, draft)) return;
      pi.appendEntry(DRAFT_ENTRY, draft);
      ui.setEditorText("");
    });
    if (reason === "reload") return;
    for (const { customType, data } of session.getEntries()) {
      if (customType === DRAFT_ENTRY && typeof data === "string") addToHistory(ui, data);
    }
    // Pi says "startup" for a launch that resumes, too.
    const blank = reason === "startup" && !session.getEntries().some((it) => it.type === "message");
    void send("SessionStart", {
      source: blank ? "startup" : reason === "new" ? "clear" : "resume",
    });
  });

  pi.on("input", ({ text, images = [] }) => {
    const attached = [...text.matchAll(ATTACHED_IMAGE)].flatMap(readImage);
    if (attached.length === 0) return { action: "continue" };
    return { action: "transform", text, images: [...images, ...attached] };
  });

  // Only a new prompt raises this; a retry does not.
  pi.on("before_agent_start", async (event) => {
    failNow();
    prompt = event.prompt;
    const content = await takeNote(AGENT, prompt);
    return content && { message: { customType: "rekindle-note", content, display: false } };
  });

  pi.on("model_select", ({ model }) => {
    void send("Choice", { provider: model.provider, model: model.id });
  });
  pi.on("thinking_level_select", ({ level }) => void send("Choice", { thinking: level }));

  pi.on("agent_start", () => {
    forgetFailure();
    if (!working) void send("UserPromptSubmit", { prompt });
    working = true;
  });

  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    errorsInARow = message.stopReason === "error" ? errorsInARow + 1 : 0;
  });

  pi.on("agent_end", async ({ messages }, { cwd, model }) => {
    const last = messages.findLast((message) => message.role === "assistant");
    if (last?.stopReason === "error") {
      failAfter(retryDelay(cwd, errorsInARow), last.errorMessage ?? "Unknown error");
    } else if (last?.stopReason === "aborted") {
      void endTurn("Interrupt");
    } else {
      const texts = last?.content.flatMap((part) => part.text ?? []) ?? [];
      // Pi reports the end in its terminal next, and the answer must be known by then.
      const context_window = model?.contextWindow;
      await endTurn("Stop", { last_assistant_message: texts.join("\n"), context_window });
    }
  });

  // When the context overflows, Pi compacts it and then tries again.
  pi.on("session_before_compact", () => {
    if (failure) failAfter(COMPACTION_TIMEOUT_MS, failure.error);
  });
  pi.on("session_compact", () => {
    if (failure) failAfter(0, failure.error);
  });

  // Pi also says "quit" on a signal, but only for the user does it give the terminal back first.
  reportQuit(AGENT, () => shared.rekindleWasAsked === true);
  pi.on("session_shutdown", ({ reason }) => {
    failNow();
    void endTurn("Interrupt");
    shared.rekindleWasAsked = reason === "quit" && !process.stdin.isRaw;
  });
}

/** An image that is left out here is still named in the prompt, for the model to read. */
function readImage([, path = "", ending = ""]: string[]): Image[] {
  try {
    const bytes = readFileSync(path);
    const mimeType = `image/${ending.replace("jpg", "jpeg")}`;
    if (bytes.length > LARGEST_IMAGE) return [];
    return [{ type: "image", data: bytes.toString("base64"), mimeType }];
  } catch {
    return [];
  }
}

/** Returns false if the keys go to something other than the input box, such as a menu. */
function addToHistory(ui: Context["ui"], text: string): boolean {
  let isAdded = false;
  // Pi shows its components only to a function that makes one.
  ui.setWidget(DRAFT_ENTRY, (screen) => {
    const focused = screen.getFocusedComponent?.();
    focused?.addToHistory?.(text);
    isAdded = focused?.addToHistory !== undefined;
    return { render: () => [], invalidate: ignore };
  });
  ui.setWidget(DRAFT_ENTRY, undefined);
  return isAdded;
}

/** The pause before Pi's retry number `attempt`, or 0 if its settings allow none. */
function retryDelay(cwd: string, attempt: number): number {
  const home = process.env.PI_CODING_AGENT_DIR?.replace(/^~/, homedir());
  const { enabled, maxRetries, baseDelayMs } = {
    enabled: true,
    maxRetries: 3,
    baseDelayMs: 2000,
    ...retrySettings(home ?? join(homedir(), ".pi", "agent")),
    ...retrySettings(join(cwd, ".pi")),
  };
  return enabled && attempt <= maxRetries ? baseDelayMs * 2 ** (attempt - 1) : 0;
}

function retrySettings(directory: string): object | undefined {
  try {
    const text = readFileSync(join(directory, "settings.json"), "utf8");
    return (JSON.parse(text) as { retry?: object }).retry;
  } catch {
    return undefined;
  }
}
