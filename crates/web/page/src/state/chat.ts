// One conversation: its last page, kept current, and older ones on request.
import { signal } from "@preact/signals";
import { call, type Failure } from "../net/api";
import { keepAsking, WAIT_MS } from "../net/following";
import type { ChatPage, Message, Params } from "../protocol";

const PAGE = 40;
/** So many are read again at each change, since they may have changed too. */
const RECENT = 10;

type Query = Omit<Params<"chat.read">, "pane">;

export class Chat {
  readonly page = signal<ChatPage | null>(null);
  readonly failure = signal<Failure | null>(null);

  constructor(readonly of: { pane: string } | { conversation: string }) {}

  follow(signal: AbortSignal): Promise<void> {
    return keepAsking(signal, this.failure, async () => {
      const known = this.page.peek();
      const anchor = known && anchorOf(known.messages);
      const params = {
        count: anchor ? RECENT : PAGE,
        back_to: anchor,
        changed_since: known?.version,
        timeout_ms: WAIT_MS,
      };
      const last = await this.#read(params, signal);
      this.page.value = joined(this.page.peek(), last);
    });
  }

  async readEarlier(backTo?: string): Promise<void> {
    const before = this.page.peek()?.more;
    const older = await this.#read({ count: PAGE, before, back_to: backTo });
    const known = this.page.peek();
    if (known && known.more === before) {
      const messages = [...older.messages, ...known.messages];
      this.page.value = { ...known, messages, more: older.more };
    }
  }

  /** Until the message with this id is there, or the first one. */
  async readBackTo(id: string): Promise<void> {
    const lacks = (page: ChatPage | null) =>
      page?.more && page.messages.every((it) => it.id !== id);
    while (lacks(this.page.peek())) await this.readEarlier(id);
  }

  #read(query: Query, signal?: AbortSignal): Promise<ChatPage> {
    return "pane" in this.of
      ? call("chat.read", { ...this.of, ...query }, signal)
      : call("conversation.read", { ...this.of, ...query }, signal);
  }
}

/** The oldest message that may still change. */
function anchorOf(messages: Message[]): string | undefined {
  const turn = messages.slice(
    Math.max(
      messages.findLastIndex((it) => it.role === "user"),
      0,
    ),
  );
  // A prompt may be typed while a call is under way.
  const running = messages.find((it) => it.tool?.under_way);
  return (running ?? turn.find((it) => it.tool?.status === "pending") ?? turn.at(-1))?.id;
}

/** The new page replaces all from its first message on, so a rewind takes effect too. */
function joined(known: ChatPage | null, last: ChatPage): ChatPage {
  if (known?.conversation !== last.conversation) return last;
  const start = known.messages.findIndex((it) => it.id === last.messages[0]?.id);
  if (start < 0) return last;
  // A call may move to where it ended.
  const fresh = new Set(last.messages.map((it) => it.id));
  const kept = known.messages.slice(0, start).filter((it) => !fresh.has(it.id));
  return {
    ...last,
    messages: [...kept, ...last.messages],
    more: known.more,
  };
}
