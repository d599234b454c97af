// The part of OpenCode's TUI plugin API that opencode.ts uses.

export interface Session {
  id: string;
  parentID?: string;
  directory: string;
}

export interface Message {
  id: string;
  role: string;
  time: { completed?: number };
  agent?: string;
  model?: { providerID: string; modelID: string };
}

export interface Failure {
  name: string;
  data?: { message?: string };
}

interface Asked {
  id: string;
  sessionID: string;
  tool?: { messageID: string; callID: string };
}

export type Reply = "once" | "always" | "reject";

export interface Permission extends Asked {
  permission: string;
  patterns: string[];
  /** The patterns that the reply `always` allows. */
  always?: string[];
  metadata?: {
    command?: string;
    filepath?: string;
    diff?: string;
    skillShell?: boolean;
    sandboxEscalation?: boolean;
  };
}

export interface Question extends Asked {
  questions: object[];
}

export interface Part {
  type: string;
  text?: string;
  synthetic?: boolean;
  tool?: string;
  callID?: string;
  state?: { status: string; input?: object };
}

export interface Prompt {
  sessionID: string;
  parts?: Part[];
  noReply?: boolean;
}

export interface Retry {
  type: "retry";
  attempt: number;
  message: string;
  /** The time of the next try, in milliseconds since 1970. */
  next: number;
}

export interface Events {
  "session.created": { info: Session };
  "session.status": { sessionID: string; status: { type: "idle" | "busy" } | Retry };
  "session.error": { sessionID?: string; error?: Failure };
  "permission.asked": Permission;
  "permission.replied": { sessionID: string; requestID: string; reply: string };
  "question.asked": Question;
  "question.replied": { requestID: string };
  "question.rejected": { sessionID: string; requestID: string };
}

interface Target {
  requestID: string;
  directory: string;
}

export interface Api {
  route: { current: { name: string; params?: { sessionID?: string } } };
  slots: { register(plugin: { slots: { app(): null } }): unknown };
  keymap?: {
    on(event: "state", handler: () => void): unknown;
    getCommands(): { name: string; title?: string }[];
  };
  lifecycle: { onDispose(handler: () => void): unknown };
  event: {
    on<E extends keyof Events>(
      type: E,
      handler: (event: { properties: Events[E] }) => void,
    ): unknown;
  };
  state: {
    path: { directory: string };
    provider?: { id: string; models: Record<string, { limit?: { context?: number } }> }[];
    part(messageID: string): Part[];
    session: {
      get(id: string): Session | undefined;
      messages(id: string): Message[];
    };
  };
  client: {
    session: {
      get(target: { sessionID: string }): Promise<{ data?: Session }>;
      prompt: (prompt: Prompt, options?: object) => Promise<unknown>;
      message(target: { sessionID: string; messageID: string }): Promise<{ data?: { parts: Part[] } }>;
    };
    permission: { reply(target: Target & { reply: Reply; message?: string | undefined }): Promise<unknown> };
    question: {
      reply(target: Target & { answers: string[][] }): Promise<unknown>;
      reject(target: Target): Promise<unknown>;
    };
  };
}
