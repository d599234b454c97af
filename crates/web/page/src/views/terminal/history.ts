// The lines that have left the screen, drawn above it so that the browser scrolls through both.
import { call } from "../../net/api";
import { roomBelow } from "./pulls";
import type { Terminal } from "./xterm";

const MOST_LINES = 1000;
const MORE = "\x1b[2mEarlier lines are in History as text.\x1b[m";

export class History {
  readonly #box: HTMLElement;
  readonly #pane: string;
  readonly #makeTerminal: (place: HTMLElement, rows: number) => Terminal;
  readonly #place = document.createElement("div");
  #terminal: Terminal | null = null;
  /** Set while it is being read. */
  #opened: Promise<boolean> | null = null;
  #reading = new AbortController();

  constructor(
    box: HTMLElement,
    pane: string,
    makeTerminal: (place: HTMLElement, rows: number) => Terminal,
  ) {
    this.#box = box;
    this.#pane = pane;
    this.#makeTerminal = makeTerminal;
    this.#place.inert = true;
    this.#place.className = "above";
    box.prepend(this.#place);
    box.addEventListener("scroll", () => {
      if (this.isShown && roomBelow(box) < 1) this.close();
    });
  }

  /** In pixels. The live screen begins there. */
  get height(): number {
    return this.#place.offsetHeight;
  }

  get isShown(): boolean {
    return this.#terminal !== null;
  }

  /** Says whether there is any. What is in view stays where it is. */
  open(): Promise<boolean> {
    if (this.isShown) return Promise.resolve(true);
    // The connection's own listener tells of a failure, and the next look tries again.
    this.#opened ??= this.#read(this.#reading.signal)
      .catch(() => false)
      .finally(() => (this.#opened = null));
    return this.#opened;
  }

  /** It is as it was when it was opened, so it is read anew for each look. */
  close(): void {
    const top = this.#box.scrollTop - this.height;
    this.#reading.abort();
    this.#reading = new AbortController();
    this.#terminal?.dispose();
    if (this.#terminal) this.#box.scrollTop = top;
    this.#terminal = this.#opened = null;
  }

  async #read(wanted: AbortSignal): Promise<boolean> {
    const params = { pane: this.#pane, history: true, ansi: true, above: MOST_LINES };
    const { text } = await call("pane.read", params, wanted);
    const lines = text.split("\n").slice(0, -1).slice(-MOST_LINES);
    if (lines.length === 0 || wanted.aborted || this.isShown) return false;
    if (lines.length === MOST_LINES) lines.unshift(MORE);
    const top = this.#box.scrollTop;
    this.#terminal = this.#makeTerminal(this.#place, lines.length);
    this.#terminal.write(`\x1b[?7;25l${lines.join("\r\n")}`);
    this.#box.scrollTop = top + this.height;
    return true;
  }
}
