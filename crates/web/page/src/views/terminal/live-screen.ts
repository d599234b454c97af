// xterm.js, as a mirror of the pane's screen at the pane's own size.
import { signal } from "@preact/signals";
import type { Failure } from "../../net/api";
import { Socket } from "../../net/socket";
import type { Size } from "../../protocol";
import { History } from "./history";
import { Keyboard } from "./keyboard";
import { type Pull, watchPulls } from "./pulls";
import type * as xterm from "./xterm";

/** A wide pane is shrunk to fit, but not below what can be read. */
const FONT_PX = { smallest: 9, own: 12, largest: 15 };
/** Forgets the last connection's modes. Frames expect no wrapping. */
const RESET = "\x1bc\x1b[?7l";
/** xterm.js leaves remains when it resizes what it shows, so each size gets a new screen. */
const [LEAVE_SCREEN, NEW_SCREEN] = ["\x1b[?1049l", "\x1b[?1049h"];
/** Of the box's height, so that a few lines stay in view. */
const PAGE = 0.9;
const MOST_STEPS = 100;

export class LiveScreen {
  readonly isTakenOver = signal(false);
  readonly holdsCtrl = signal(false);
  readonly failure = signal<Failure | null>(null);
  readonly #box: HTMLElement;
  readonly #terminal: xterm.Terminal;
  readonly #keyboard: Keyboard | undefined;
  readonly #history: History;
  readonly #socket: Socket;
  readonly #sizes = new ResizeObserver(() => this.#fit());
  /** That of the last frame on this connection. */
  #size: Size | null = null;
  /** The sizes that it has asked for on this connection. Any other is another client's. */
  #claimed: string[] = [];
  #scrollsItself = false;
  /** The cursor is kept in view, until the user scrolls. Sideways only once they have typed. */
  #follows: "rows" | "both" | null = "rows";
  /** The pixels of a pull that have yet to scroll anything. */
  #pulled = 0;

  constructor({ openTerminal }: typeof xterm, box: HTMLElement, pane: string, canType: boolean) {
    this.#box = box;
    const terminal = (this.#terminal = openTerminal(box, { disableStdin: !canType }));
    terminal.onData((text) => this.#type(text));
    terminal.attachCustomKeyEventHandler(({ key, shiftKey }) => {
      const leaves = key === "Escape" && shiftKey;
      if (leaves) box.focus();
      return !leaves && canType;
    });
    this.#keyboard =
      terminal.textarea &&
      new Keyboard(terminal, box, terminal.textarea, () => this.holdsCtrl.value);
    this.#history = new History(box, pane, (place, rows) =>
      openTerminal(place, { cols: terminal.cols, rows, fontSize: terminal.options.fontSize }),
    );
    watchPulls(box, { onScroll: () => (this.#follows = null), onPull: (it) => this.#pull(it) });
    this.#sizes.observe(box);
    this.#socket = new Socket(`terminal/${encodeURIComponent(pane)}`, {
      onMessage: (message) => {
        if (message.type !== "frame") return;
        this.#scrollsItself = canType && message.scrolls_itself;
        this.#show(message.size, message.ansi);
      },
      onDown: (failure) => {
        this.#size = null;
        this.#claimed = [];
        this.isTakenOver.value = false;
        this.failure.value = failure?.isLost ? null : failure;
      },
    });
  }

  press(key: string): void {
    this.#keyboard?.finish();
    this.#send(key);
  }

  /** Through history, unless the program has a use for the key. A pager asks for the cursor keys. */
  async page(direction: -1 | 1): Promise<void> {
    const isTheirs = this.#scrollsItself || this.#terminal.modes.applicationCursorKeysMode;
    if ((isTheirs && !this.#history.isShown) || !(await this.#history.open())) {
      this.press(direction < 0 ? "PageUp" : "PageDown");
      return;
    }
    this.#follows = null;
    this.#box.scrollTop += direction * PAGE * this.#box.clientHeight;
  }

  toggleCtrl(): void {
    this.#keyboard?.finish();
    this.holdsCtrl.value = !this.holdsCtrl.value;
    this.#terminal.focus();
  }

  /** The pane has its size back as soon as this connection ends. */
  takeOver(isWanted: boolean): void {
    this.isTakenOver.value = isWanted;
    if (isWanted) this.#fit();
    else this.#socket.reopen();
  }

  close(): void {
    this.#socket.close();
    this.#sizes.disconnect();
    this.#history.close();
    this.#terminal.dispose();
  }

  #type(text: string): void {
    if (this.holdsCtrl.value && /^[ -~]$/.test(text)) {
      this.#send(text === " " ? "Space" : text.toLowerCase());
    } else {
      this.#backToCursor();
      this.#socket.send({ type: "input", text });
    }
  }

  #send(key: string): void {
    this.#backToCursor();
    this.#socket.send({ type: "keys", keys: [this.holdsCtrl.value ? `C-${key}` : key] });
    this.holdsCtrl.value = false;
  }

  #backToCursor(): void {
    this.#follows = "both";
    this.#history.close();
  }

  #pull({ pixels, clientX, clientY }: Pull): void {
    this.#pulled += pixels;
    if (this.#scrollsItself && !this.#history.isShown) {
      const { left, top, width, height } = this.#cell();
      const steps = Math.max(-MOST_STEPS, Math.min(Math.trunc(this.#pulled / height), MOST_STEPS));
      const within = (at: number, count: number) =>
        Math.max(0, Math.min(Math.floor(at), count - 1));
      const col = within((clientX - left) / width, this.#terminal.cols);
      const row = within((clientY - top) / height, this.#terminal.rows);
      if (steps !== 0) this.#socket.send({ type: "wheel", steps, col, row });
      this.#pulled %= height;
    } else if (pixels > 0) {
      this.#pulled = 0;
    } else {
      void this.#history.open().then(() => {
        this.#box.scrollTop += this.#pulled;
        this.#pulled = 0;
      });
    }
  }

  #show({ cols, rows }: Size, ansi: string): void {
    const terminal = this.#terminal;
    if (cols !== this.#size?.cols || rows !== this.#size.rows) {
      // Someone has typed at another client, which ends the takeover.
      if (this.#claimed.length > 0 && !this.#claimed.includes(`${cols}x${rows}`)) {
        this.takeOver(false);
        return;
      }
      // In a callback, because the frames before this one may not have been drawn yet.
      terminal.write(this.#size ? LEAVE_SCREEN : RESET, () => {
        this.#history.close();
        terminal.resize(cols, rows);
        this.#fit();
      });
      terminal.write(NEW_SCREEN);
    }
    this.#size = { cols, rows };
    this.failure.value = null;
    terminal.write(ansi, () => this.#revealCursor());
  }

  #revealCursor(): void {
    if (!this.#follows) return;
    const [box, { width, height }] = [this.#box, this.#cell()];
    const { cursorX, cursorY } = this.#terminal.buffer.active;
    const near = (scroll: number, room: number, start: number, end: number) =>
      Math.max(Math.min(scroll, start), end - room);
    box.scrollTop = near(box.scrollTop, box.clientHeight, cursorY * height, (cursorY + 3) * height);
    if (this.#follows === "both")
      box.scrollLeft = near(
        box.scrollLeft,
        box.clientWidth,
        (cursorX - 8) * width,
        (cursorX + 3) * width,
      );
  }

  /** The first one. */
  #cell(): DOMRect {
    const { element, cols, rows } = this.#terminal;
    const { x, y, width, height } =
      element?.querySelector(".xterm-screen")?.getBoundingClientRect() ?? new DOMRect();
    return new DOMRect(x, y, width / cols, height / rows);
  }

  #fit(): void {
    const { clientWidth, clientHeight } = this.#box;
    const terminal = this.#terminal;
    terminal.options.fontSize = FONT_PX.own;
    if (this.isTakenOver.value) {
      const { width, height } = this.#cell();
      const cols = Math.max(Math.floor(clientWidth / width), 2);
      const rows = Math.max(Math.floor(clientHeight / height), 1);
      if (this.#size && this.#claimed.at(-1) !== `${cols}x${rows}`) {
        this.#claimed.push(`${cols}x${rows}`);
        this.#socket.send({ type: "take_over", size: { cols, rows } });
      }
    } else {
      const fitting = Math.floor(
        (FONT_PX.own * clientWidth) / (this.#cell().width * terminal.cols),
      );
      terminal.options.fontSize = Math.min(Math.max(fitting, FONT_PX.smallest), FONT_PX.largest);
    }
    this.#revealCursor();
  }
}
