// A connection that is open whenever the page is in sight.
import type { FromDevice, ToDevice } from "../protocol";
import { Failure, retire, token } from "./api";
import { pause } from "./pause";
import { stream, webSocket, type Wire } from "./wires";

/** The server sends something every 5 seconds. */
const SILENCE_MS = 12_000;
/** A connection that is refused may hang rather than fail, so the first try is a short one. */
const FIRST_TRY_MS = 4000;

/** The one that last worked comes first, since the other may take long to fail. */
let wires = [webSocket, stream];

interface Listener {
  onMessage: (message: ToDevice) => void;
  /** With the server's reason, if it gave one. */
  onDown: (failure: Failure | null) => void;
}

export class Socket {
  readonly #path: string;
  readonly #listener: Listener;
  #open: { send: (message: FromDevice) => void; hangUp: () => void } | null = null;
  #isWanted = true;
  #failures = 0;

  constructor(path: string, listener: Listener) {
    this.#path = path;
    this.#listener = listener;
    void this.#keepOpen();
  }

  send(message: FromDevice): void {
    this.#open?.send(message);
  }

  reopen(): void {
    this.#open?.hangUp();
  }

  close(): void {
    this.#isWanted = false;
    this.#open?.hangUp();
  }

  async #keepOpen(): Promise<void> {
    while (this.#isWanted) {
      if (!document.hidden) await this.#connect();
      await pause(this.#failures++);
    }
  }

  async #connect(): Promise<void> {
    let last: ToDevice | null = null;
    for (const wire of wires) {
      if (last === null && this.#isWanted && !document.hidden) last = await this.#converse(wire);
    }
    if (this.#isWanted)
      this.#listener.onDown(last?.type === "error" ? new Failure(last.error) : null);
  }

  /**
   * Returns the last message, if any came. A dead link may never report that it has closed, so this
   * does not wait for that.
   */
  #converse(wire: Wire): Promise<ToDevice | null> {
    return new Promise((resolve) => {
      const [attempt, sent] = [new AbortController(), token.peek() ?? ""];
      const until = attempt.signal;
      let last: ToDevice | null = null;
      const hangUp = () => {
        if (until.aborted) return;
        this.#open = null;
        attempt.abort();
        clearTimeout(silence);
        resolve(last);
      };
      let silence = setTimeout(hangUp, wire === wires[0] ? FIRST_TRY_MS : SILENCE_MS);
      const hear = (message: ToDevice) => {
        if (until.aborted) return;
        clearTimeout(silence);
        silence = setTimeout(hangUp, SILENCE_MS);
        last = message;
        if (message.type !== "error") {
          this.#failures = 0;
          if (wires[0] !== wire) wires = wires.toReversed();
          this.#listener.onMessage(message);
        } else if (message.error.code === "unauthorized") retire(sent);
      };
      for (const event of ["offline", "visibilitychange"]) {
        addEventListener(event, hangUp, { signal: until });
      }
      this.#open = { send: wire({ path: this.#path, token: sent, until, hear, hangUp }), hangUp };
    });
  }
}
