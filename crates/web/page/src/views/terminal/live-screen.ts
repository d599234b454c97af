// xterm.js, as a mirror of the pane's screen at the pane's own size.
import { signal } from "@preact/signals";
import type { Failure } from "../../net/api";
import { Socket } from "../../net/socket";
import type { Size } from "../../protocol";
import type * as xterm from "./xterm";

const FONT = "ui-monospace, SFMono-Regular, Menlo, 'DejaVu Sans Mono', monospace";
/** A wide pane is shrunk to fit, but not below what can be read. */
const FONT_PX = { smallest: 9, own: 12, largest: 15 };
/** Forgets the last connection's modes. Frames expect no wrapping. */
const RESET = "\x1bc\x1b[?7l";
/** xterm.js leaves remains when it resizes what it shows, so each size gets a new screen. */
const [LEAVE_SCREEN, NEW_SCREEN] = ["\x1b[?1049l", "\x1b[?1049h"];

export class LiveScreen {
  readonly isTakenOver = signal(false);
  readonly holdsCtrl = signal(false);
  readonly failure = signal<Failure | null>(null);
  readonly #box: HTMLElement;
  readonly #terminal: xterm.Terminal;
  readonly #socket: Socket;
  readonly #sizes = new ResizeObserver(() => this.#fit());
  /** That of the last frame on this connection. */
  #size: Size | null = null;
  /** The cursor is kept in view, until the user scrolls. Sideways only once they have typed. */
  #follows: "rows" | "both" | null = "rows";
  #claimed: string | null = null;

  constructor(
    { Terminal, Unicode11Addon }: typeof xterm,
    box: HTMLElement,
    pane: string,
    canType: boolean,
  ) {
    this.#box = box;
    this.#terminal = new Terminal({
      allowProposedApi: true,
      disableStdin: !canType,
      fontFamily: FONT,
      minimumContrastRatio: 2,
      theme: { background: "#16181d", foreground: "#d8dee9" },
    });
    this.#terminal.loadAddon(new Unicode11Addon());
    this.#terminal.unicode.activeVersion = "11";
    this.#terminal.open(box);
    this.#terminal.onData((text) => this.#type(text));
    this.#terminal.attachCustomKeyEventHandler(({ key, shiftKey }) => {
      const leaves = key === "Escape" && shiftKey;
      if (leaves) box.focus();
      return !leaves && canType;
    });
    // It would become arrow keys, which move the choice in a dialog.
    this.#terminal.attachCustomWheelEventHandler(
      () => this.#terminal.modes.mouseTrackingMode !== "none",
    );
    for (const sign of ["wheel", "touchmove"]) {
      box.addEventListener(sign, () => (this.#follows = null), { capture: true, passive: true });
    }
    this.#sizes.observe(box);
    this.#socket = new Socket(`terminal/${encodeURIComponent(pane)}`, {
      onMessage: (message) => {
        if (message.type === "frame") this.#show(message.size, message.ansi);
      },
      onDown: (failure) => {
        this.#size = null;
        this.isTakenOver.value = false;
        this.failure.value = failure?.isLost ? null : failure;
      },
    });
  }

  press(key: string): void {
    this.#follows = "both";
    this.#socket.send({ type: "keys", keys: [this.holdsCtrl.value ? `C-${key}` : key] });
    this.holdsCtrl.value = false;
  }

  toggleCtrl(): void {
    this.holdsCtrl.value = !this.holdsCtrl.value;
    this.#terminal.focus();
  }

  /** The pane has its size back as soon as this connection ends. */
  takeOver(isWanted: boolean): void {
    this.isTakenOver.value = isWanted;
    this.#claimed = null;
    if (isWanted) this.#fit();
    else this.#socket.reopen();
  }

  close(): void {
    this.#socket.close();
    this.#sizes.disconnect();
    this.#terminal.dispose();
  }

  #type(text: string): void {
    this.#follows = "both";
    if (this.holdsCtrl.value && /^[ -~]$/.test(text))
      this.press(text === " " ? "Space" : text.toLowerCase());
    else this.#socket.send({ type: "input", text });
  }

  #show({ cols, rows }: Size, ansi: string): void {
    const terminal = this.#terminal;
    if (cols !== this.#size?.cols || rows !== this.#size.rows) {
      // In a callback, because the frames before this one may not have been drawn yet.
      terminal.write(this.#size ? LEAVE_SCREEN : RESET, () => {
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

  #cell(): { width: number; height: number } {
    const { width, height } =
      this.#box.querySelector(".xterm-screen")?.getBoundingClientRect() ?? new DOMRect();
    return { width: width / this.#terminal.cols, height: height / this.#terminal.rows };
  }

  #fit(): void {
    const { clientWidth, clientHeight } = this.#box;
    const terminal = this.#terminal;
    terminal.options.fontSize = FONT_PX.own;
    if (this.isTakenOver.value) {
      const size = {
        cols: Math.floor(clientWidth / this.#cell().width),
        rows: Math.floor(clientHeight / this.#cell().height),
      };
      // Once for each size, or it would take the pane back from whoever has typed there since.
      if (this.#claimed !== JSON.stringify(size)) this.#socket.send({ type: "take_over", size });
      this.#claimed = JSON.stringify(size);
    } else {
      const fitting = Math.floor(
        (FONT_PX.own * clientWidth) / (this.#cell().width * terminal.cols),
      );
      terminal.options.fontSize = Math.min(Math.max(fitting, FONT_PX.smallest), FONT_PX.largest);
    }
    this.#revealCursor();
  }
}
