// Reports OpenCode's conversations, turns and requests. A TUI plugin, since only the TUI knows
// which session is on screen. Loaded through tui.json.

import { type Answer, ignore, type Report, reporter, reportQuit, takeNote } from "../hook.ts";
import type { Api, Events, Failure, Message, Part, Permission, Question, Reply, Retry, Session } from "./api.d.ts";

/** Rekindle fills this in, since a fork of the agent reports under its own name. */
const AGENT = "{agent}";

const HOME = "home";
const LOOK_AGAIN_MS = 50;
const MOST_LOOKS = 40;

const REPLIES: Record<string, Reply> = { allow: "once", always: "always", deny: "reject" };

type Cause = Failure | "user";

interface Turn {
  reported: boolean;
  /** Why the turn ends, if it ends before the next model call. */
  cause?: Cause;
  retry?: Retry;
}

interface Request {
  asked: Permission | Question;
  root: Session;
  input: object | undefined;
  /** Ends the hook that waits for a remote answer. Set once the request has been reported. */
  waiting?: AbortController;
}

class Watcher {
  /** The root session on screen. Unset until the first has been reported. */
  private shown?: Session | typeof HOME;
  /** By root session: one that leaves the screen keeps running. */
  private readonly turns = new Map<string, Turn>();
  private readonly requests = new Map<string, Request>();

  constructor(
    private readonly api: Api,
    private readonly report: Report,
  ) {}

  showHome(): void {
    // A launch that forks passes through home.
    if (!this.shown && process.argv.includes("--fork")) return;
    if (this.shown === HOME) return;
    const source = this.shown ? "clear" : "startup";
    this.shown = HOME;
    this.stopWaiting();
    void this.report("SessionStart", { cwd: this.api.state.path.directory, source });
  }

  async showSession(id: string): Promise<void> {
    const root = await this.rootOf(id);
    if (!root || this.isShown(root)) return;
    this.shown = root;
    this.stopWaiting();
    void this.report("SessionStart", { ...ids(root), source: "resume" });
    const turn = this.turns.get(root.id);
    if (turn) this.reportTurn(root, turn);
    for (const request of this.requests.values()) this.reportRequest(request);
  }

  created(session: Session): void {
    // The first prompt's session, whose turn can begin before the route follows.
    if (this.shown === HOME && !session.parentID) this.shown = session;
  }

  async busy(id: string, retry?: Retry): Promise<void> {
    const session = await this.session(id);
    if (!session || session.parentID) return;
    const before = this.turns.get(id);
    // Giving up raises an error; Esc in the pause before a retry does not.
    const turn: Turn = { reported: before?.reported ?? false, cause: retry && "user", retry };
    this.turns.set(id, turn);
    if (!this.isShown(session)) return;
    if (!turn.reported) this.reportTurn(session, turn);
    else if (retry) this.reportRetry(session, retry);
    else if (before?.retry) void this.report("Retried", ids(session));
  }

  mayEnd(id: string, cause: Cause): void {
    const turn = this.turns.get(id);
    if (turn) turn.cause = cause;
  }

  async idle(id: string): Promise<void> {
    // An abort drops requests without a reply.
    for (const { asked } of this.requests.values()) {
      if (asked.sessionID === id) this.replied(asked.id);
    }
    const turn = this.turns.get(id);
    this.turns.delete(id);
    if (!turn?.reported) return;
    const [event, fields] = this.ending(id, turn);
    const session = await this.session(id);
    void this.report(event, { session_id: id, cwd: session?.directory, ...fields });
  }

  async asked(asked: Permission | Question): Promise<void> {
    const root = await this.rootOf(asked.sessionID);
    if (!root) return;
    const input = "questions" in asked ? undefined : await this.inputOf(asked).catch(() => undefined);
    const request = { asked, root, input };
    this.requests.set(asked.id, request);
    this.reportRequest(request);
  }

  replied(id: string): void {
    const request = this.requests.get(id);
    this.requests.delete(id);
    if (!request?.waiting) return;
    void this.report("Replied", requestIds(request)).then(() => request.waiting?.abort());
  }

  stopWaiting(): void {
    for (const request of this.requests.values()) request.waiting?.abort();
  }

  private reportTurn(session: Session, turn: Turn): void {
    turn.reported = true;
    const { state } = this.api;
    const asked = state.session.messages(session.id).findLast(({ role }) => role === "user");
    const model = asked?.model && `${asked.model.providerID}/${asked.model.modelID}`;
    const prompt = asked && this.textOf(asked.id);
    const provider = state.provider?.find(({ id }) => id === asked?.model?.providerID);
    const context_window = asked?.model && provider?.models[asked.model.modelID]?.limit?.context;
    const fields = { agent: asked?.agent, model, prompt, context_window };
    void this.report("UserPromptSubmit", { ...ids(session), ...fields });
    if (turn.retry) this.reportRetry(session, turn.retry);
  }

  private reportRetry(session: Session, { attempt, message, next }: Retry): void {
    void this.report("Retry", { ...ids(session), attempt, error: message, retry_at: next });
  }

  private textOf(messageID: string): string {
    return textIn(this.api.state.part(messageID));
  }

  private ending(id: string, { cause }: Turn): [string, object?] {
    if (cause === "user" || cause?.name === "MessageAbortedError") return ["Interrupt"];
    if (cause) return ["StopFailure", { error: cause.data?.message ?? cause.name }];
    const last = this.api.state.session.messages(id).at(-1);
    // Esc raises no error between model calls, but leaves no finished reply.
    if (last?.role !== "assistant" || !this.isFinished(last)) return ["Interrupt"];
    return ["Stop", { last_assistant_message: this.textOf(last.id) }];
  }

  /** Kilo leaves a reply open while it suggests what its user might do next. */
  private isFinished({ id, time }: Message): boolean {
    return !!time.completed || this.api.state.part(id).some(({ tool }) => tool === "suggest");
  }

  private reportRequest(request: Request): void {
    if (!this.isShown(request.root)) return;
    const [event, fields] = describe(request);
    request.waiting = new AbortController();
    const onAnswer = (answer: Answer) => void this.answer(request, answer).catch(ignore);
    const waiter = { signal: request.waiting.signal, onAnswer };
    void this.report(event, { ...requestIds(request), ...fields }, waiter);
  }

  /** What the tool that asks was given. A tool may ask a moment before that has been stored. */
  private async inputOf({ sessionID, tool }: Permission): Promise<object | undefined> {
    for (let looks = 0; tool && looks < MOST_LOOKS; looks++) {
      const target = { sessionID, messageID: tool.messageID };
      const { data } = await this.api.client.session.message(target);
      const state = data?.parts.find(({ callID }) => callID === tool.callID)?.state;
      if (state && state.status !== "pending") return state.input;
      await new Promise((resolve) => setTimeout(resolve, LOOK_AGAIN_MS));
    }
    return undefined;
  }

  private async answer({ asked, root }: Request, given: Answer): Promise<void> {
    const { permission, question } = this.api.client;
    const target = { requestID: asked.id, directory: root.directory };
    if (!("questions" in asked)) {
      const reply = REPLIES[given.choice];
      if (reply) await permission.reply({ ...target, reply, message: given.reason });
    } else if (given.answers) {
      const answers = given.answers.map(({ options, text }) => options.concat(text ?? []));
      await question.reply({ ...target, answers });
    } else {
      await question.reject(target);
    }
  }

  private isShown(root: Session): boolean {
    return this.shown !== HOME && this.shown?.id === root.id;
  }

  private async rootOf(id: string): Promise<Session | undefined> {
    const session = await this.session(id);
    return session?.parentID ? this.rootOf(session.parentID) : session;
  }

  /** The TUI's own list holds only recent sessions, and fills after launch. */
  private async session(sessionID: string): Promise<Session | undefined> {
    const { state, client } = this.api;
    return state.session.get(sessionID) ?? (await client.session.get({ sessionID })).data;
  }
}

function textIn(parts: Part[]): string {
  const texts = parts.filter((part) => part.type === "text" && !part.synthetic);
  return texts.map((part) => part.text).join("\n");
}

function ids(session: Session): object {
  return { session_id: session.id, cwd: session.directory };
}

function requestIds({ asked, root }: Request): object {
  const agent_id = asked.sessionID === root.id ? undefined : asked.sessionID;
  return { ...ids(root), agent_id, request_id: asked.id };
}

function describe({ asked, input }: Request): [string, object] {
  if ("questions" in asked) {
    return ["Question", { tool_input: { questions: asked.questions }, takes: ["answers"] }];
  }
  const { permission, patterns, always = [], metadata = {} } = asked;
  const isPatch = permission === "edit" && input && "patchText" in input;
  // The agent's own diff says all, and the model's fields could only contradict it.
  const given = metadata.diff ? {} : (input ?? { patterns });
  const isWhole = !asked.tool || !!(input ?? metadata.diff);
  const covered = always.includes("*") ? `every ${permission}` : always.join(", ");
  const fields = {
    tool_name: permission,
    subject: metadata.command ?? metadata.filepath ?? patterns.join(" "),
    tool_input: isPatch ? input : { ...given, ...metadata },
    always: covered && `${covered}, until the agent is restarted`,
    takes: ["reason"],
    // Kilo lets only its own dialog allow the last two.
    allows: isWhole && !metadata.skillShell && !metadata.sandboxEscalation,
  };
  return ["PermissionRequest", fields];
}

function watch(api: Api, watcher: Watcher): void {
  // Looking a session up can take a moment, and later events must not overtake it.
  let last: Promise<unknown> = Promise.resolve();
  const inOrder = (step: () => unknown) => {
    last = last.then(step).catch(ignore);
  };
  const on = <E extends keyof Events>(type: E, handler: (event: Events[E]) => unknown) =>
    api.event.on(type, (event) => inOrder(() => handler(event.properties)));

  on("session.created", ({ info }) => watcher.created(info));
  on("session.status", ({ sessionID, status }) => {
    if (status.type === "idle") return watcher.idle(sessionID);
    return watcher.busy(sessionID, status.type === "retry" ? status : undefined);
  });
  on("session.error", ({ sessionID, error }) => {
    if (sessionID && error) watcher.mayEnd(sessionID, error);
  });
  on("permission.asked", (asked) => watcher.asked(asked));
  on("permission.replied", ({ sessionID, requestID, reply }) => {
    if (reply === "reject") watcher.mayEnd(sessionID, "user");
    watcher.replied(requestID);
  });
  on("question.asked", (asked) => watcher.asked(asked));
  on("question.replied", ({ requestID }) => watcher.replied(requestID));
  on("question.rejected", ({ sessionID, requestID }) => {
    watcher.mayEnd(sessionID, "user");
    watcher.replied(requestID);
  });
  api.lifecycle.onDispose(() => watcher.stopWaiting());

  // Navigation raises no event, but a slot is drawn again whenever something that it read changes.
  let drawn: string | undefined;
  const app = () => {
    const { name, params } = api.route.current;
    const place = name === "session" ? params?.sessionID : name;
    if (place === drawn) return null;
    drawn = place;
    if (name === HOME) inOrder(() => watcher.showHome());
    if (name === "session" && place) inOrder(() => watcher.showSession(place));
    return null;
  };
  api.slots.register({ slots: { app } });
}

/** Only the title of the command that toggles it shows whether requests are approved unasked. */
function watchApproval({ keymap }: Api, report: Report): void {
  const read = () => {
    const title = keymap?.getCommands().find(({ name }) => name === "permission.mode")?.title;
    return title && (title.startsWith("Disable") ? "auto" : "ask");
  };
  let known = read();
  keymap?.on("state", () => {
    const approval = read() ?? known;
    if (known && approval !== known) void report("Choice", { approval });
    known = approval;
  });
}

/**
 * A TUI plugin hears of a prompt only once the model has it, and a server plugin would stall a start
 * that has no network. So the note is added in the client's method that the input box calls.
 */
function addNotes({ client, state, lifecycle }: Api): void {
  // The TUI makes a new client for each workspace.
  const methods = Object.getPrototypeOf(client.session) as Api["client"]["session"];
  if (!Object.hasOwn(methods, "prompt")) return;
  const send = methods.prompt;
  methods.prompt = async function (prompt, options) {
    const { sessionID, parts = [], noReply = false } = prompt;
    const isOwn = !noReply && !state.session.get(sessionID)?.parentID;
    const text = isOwn && (await takeNote(AGENT, textIn(parts)));
    if (!text) return send.call(this, prompt, options);
    const note = { type: "text", text, synthetic: true };
    return send.call(this, { ...prompt, parts: [note, ...parts] }, options);
  };
  lifecycle.onDispose(() => (methods.prompt = send));
}

export default {
  id: "rekindle",
  tui(api: Api): void {
    const report = reporter(AGENT);
    if (!report) return;
    watch(api, new Watcher(api, report));
    watchApproval(api, report);
    reportQuit(AGENT, () => true);
    addNotes(api);
  },
};
