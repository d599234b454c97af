// A WebSocket that is open whenever the page is in sight.
import type { FromDevice, ToDevice } from "../protocol";
import { Failure, token } from "./api";
import { pause } from "./pause";

/** The server sends something every 5 seconds. */
const SILENCE_MS = 12_000;

interface Listener {
  onMessage: (message: ToDevice) => void;
  /** With the server's reason, if it gave one. */
  onDown: (failure: Failure | null) => void;
}

export class Socket {
  #socket: WebSocket | null = null;
  #hangUp: (() => void) | null = null;
  #isWanted = true;
  #failures = 0;

  constructor(path: string, listener: Listener) {
    void this.#keepOpen(`${location.origin.replace("http", "ws")}/api/${path}`, listener);
  }

  send(message: FromDevice): void {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  reopen(): void {
    this.#hangUp?.();
  }

  close(): void {
    this.#isWanted = false;
    this.#hangUp?.();
  }

  async #keepOpen(url: string, listener: Listener): Promise<void> {
    while (this.#isWanted) {
      if (!document.hidden) await this.#converse(url, listener);
      await pause(this.#failures++);
    }
  }

  /** A dead link may never report that it has closed, so this does not wait for that. */
  #converse(url: string, { onMessage, onDown }: Listener): Promise<void> {
    return new Promise((resolve) => {
      const socket = new WebSocket(url, ["rekindle", `token.${token.peek() ?? ""}`]);
      const listening = new AbortController();
      const until = { signal: listening.signal };
      let failure: Failure | null = null;
      const hangUp = () => {
        this.#hangUp = null;
        listening.abort();
        clearTimeout(silence);
        socket.close();
        if (this.#isWanted) onDown(failure);
        resolve();
      };
      let silence = setTimeout(hangUp, SILENCE_MS);
      const hear = ({ data }: MessageEvent<string>) => {
        clearTimeout(silence);
        silence = setTimeout(hangUp, SILENCE_MS);
        const message = JSON.parse(data) as ToDevice;
        if (message.type === "error") failure = new Failure(message.error);
        else {
          this.#failures = 0;
          onMessage(message);
        }
      };
      socket.addEventListener("message", hear, until);
      socket.addEventListener("close", hangUp, until);
      for (const event of ["offline", "visibilitychange"]) addEventListener(event, hangUp, until);
      this.#socket = socket;
      this.#hangUp = hangUp;
    });
  }
}
