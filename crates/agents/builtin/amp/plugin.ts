// Reports the turns of the thread that Amp shows. Others may run behind it, and are left out.

import { reporter } from "../hook.ts";

/** Rekindle fills this in, since a fork of the agent reports under its own name. */
const AGENT = "{agent}";

interface Subscription {
  unsubscribe(): void;
}

interface Thread {
  id: string;
  state: { subscribe(onNext: (state: string) => void): Subscription };
}

interface Message {
  role: string;
  content: { type: string; text?: string }[];
}

interface Events {
  "session.start": unknown;
  "agent.start": { message: string };
  "agent.end": { status: string; messages: Message[] };
}

interface Amp {
  activeThread: { current: { id: string } | null };
  on<E extends keyof Events>(
    event: E,
    handler: (event: Events[E], context: { thread: Thread }) => unknown,
  ): void;
}

export default function rekindle(amp: Amp): void {
  const report = reporter(AGENT);
  if (!report) return;
  let followed: { id: string; approvals: Subscription } | undefined;

  const send = (event: string, { id }: Thread, fields = {}) => {
    if (id === followed?.id) void report(event, { session_id: id, ...fields });
  };
  const watchApprovals = (thread: Thread) => {
    let request: { request_id: string } | undefined;
    return thread.state.subscribe((state) => {
      if (state === "awaiting-approval" && !request) {
        request = { request_id: crypto.randomUUID() };
        send("ApprovalAsked", thread, request);
      } else if (state !== "awaiting-approval" && request) {
        send("ApprovalGiven", thread, request);
        request = undefined;
      }
    });
  };
  const followIfShown = (thread: Thread) => {
    if (thread.id !== amp.activeThread.current?.id || thread.id === followed?.id) return;
    followed?.approvals.unsubscribe();
    followed = { id: thread.id, approvals: watchApprovals(thread) };
    send("ThreadOpened", thread);
  };

  amp.on("session.start", (_, { thread }) => {
    followIfShown(thread);
  });

  amp.on("agent.start", ({ message }, { thread }) => {
    followIfShown(thread);
    send("TurnStarted", thread, { prompt: message });
    // Amp expects a result, and this one adds nothing to the prompt.
    return {};
  });

  amp.on("agent.end", ({ status, messages }, { thread }) => {
    const last = messages.findLast((message) => message.role === "assistant");
    const texts = last?.content.flatMap((part) => part.text ?? []) ?? [];
    send("TurnEnded", thread, { status, last_assistant_message: texts.join("\n") });
  });
}
