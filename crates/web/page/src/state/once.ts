// A request that starts something has a key, which is stored before it is sent. The server starts
// one pane for a key, so the request can be sent again until there is an answer.
import { Failure } from "../net/api";
import { Kept } from "./kept";
import { connection, unlessOver } from "./world";

const NONE = { intent: "", key: "" };

/** One for each kind of start. An intent is whatever tells one wish of the user's from the next. */
export class Once {
  readonly #unanswered: Kept<typeof NONE>;

  constructor(name: string) {
    this.#unanswered = new Kept(`unanswered.${name}`, NONE);
  }

  /** The key that this intent was sent with, unless that is known to have succeeded. */
  keyOf(intent: unknown): string | undefined {
    const sent = this.#unanswered.value;
    return sent.intent === JSON.stringify(intent) ? sent.key : undefined;
  }

  async send<T>(intent: unknown, request: (key: string) => Promise<T>): Promise<T> {
    const key = this.keyOf(intent) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.#unanswered.change({ intent: JSON.stringify(intent), key });
    try {
      const reply = await onEachConnection(() => request(key));
      this.settle(key);
      return reply;
    } catch (thrown) {
      if (Failure.of(thrown).code === "already_started") this.settle(key);
      throw thrown;
    }
  }

  /** The same intent then starts something new. */
  settle(key: string): void {
    if (this.#unanswered.value.key === key) this.#unanswered.change(NONE);
  }
}

/** A request that a new connection has cut short is sent again on that one. */
async function onEachConnection<T>(request: () => Promise<T>): Promise<T> {
  const sentOn = connection.peek();
  try {
    return await request();
  } catch (thrown) {
    if (unlessOver(Failure.of(thrown), sentOn)) throw thrown;
    return onEachConnection(request);
  }
}
