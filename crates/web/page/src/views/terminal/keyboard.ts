// Text from any keyboard, each piece once.
//
// xterm.js follows an input method with timers and with positions in its text area, and so doubles
// or drops text when a keyboard corrects, deletes or commits a word. Here it gets only the keys that
// are not text. For the rest, the program is sent whatever makes its line the same as the text area.
import type { Terminal } from "./xterm";

const DELETE = "\x7f";
/** Keys whose meaning shows only in the text that follows. */
const UNFINISHED = ["Dead", "AltGraph", "Process", "Unidentified"];
const MODIFIERS = ["Shift", "Control", "Alt", "Meta", "CapsLock"];
/** The `keyCode` of a key that an input method has taken. */
const TAKEN = 229;

export class Keyboard {
  readonly #terminal: Terminal;
  readonly #field: HTMLTextAreaElement;
  /** Shows the word that is being composed, at the cursor. */
  readonly #preview = document.createElement("span");
  /** What the program has of the text area. */
  #sent = "";
  #isComposing = false;

  /** While `isUrgent`, the next letter is a key of its own, and does not wait for its word's end. */
  constructor(
    terminal: Terminal,
    box: HTMLElement,
    field: HTMLTextAreaElement,
    isUrgent: () => boolean,
  ) {
    this.#terminal = terminal;
    this.#field = field;
    this.#preview.className = "composing";
    field.after(this.#preview);

    // These come before xterm.js's own listeners, and keep the event from those.
    const take = <K extends keyof HTMLElementEventMap>(
      type: K,
      handle?: (event: HTMLElementEventMap[K]) => void,
    ) =>
      box.addEventListener(
        type,
        (event) => {
          event.stopPropagation();
          handle?.(event);
        },
        true,
      );
    take("keypress");
    take("compositionupdate");
    take("compositionstart", () => {
      this.#dropForeignText();
      this.#isComposing = true;
    });
    take("compositionend", () => {
      this.#isComposing = false;
      this.#catchUp();
    });
    take("beforeinput", ({ inputType }) => {
      this.#dropForeignText();
      // The program's line may have text that was not typed here.
      if (inputType === "deleteContentBackward" && !field.value) terminal.input(DELETE);
    });
    take("input", () =>
      isUrgent() || field.value.includes("\n") ? this.#flush() : this.#catchUp(),
    );
    box.addEventListener("keydown", (event) => this.#sort(event), true);
    for (const type of ["blur", "paste"]) box.addEventListener(type, () => this.finish(), true);
  }

  /** Sends what is still being composed, and begins anew. After a key, the cursor may be anywhere. */
  finish(): void {
    this.#dropForeignText();
    this.#flush();
  }

  #flush(): void {
    this.#isComposing = false;
    this.#catchUp();
    this.#field.value = this.#sent = "";
  }

  #sort(event: KeyboardEvent): void {
    const { key, isComposing, ctrlKey, altKey, metaKey } = event;
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- Safari has no other sign for the Enter that ends a word.
    const isTaken = isComposing || event.keyCode === TAKEN || UNFINISHED.includes(key);
    const edits = /^.$/u.test(key) || (key === "Backspace" && this.#holdsText());
    if (isTaken || (edits && !(ctrlKey || altKey || metaKey))) event.stopPropagation();
    else if (!MODIFIERS.includes(key) && !metaKey) this.finish();
  }

  #holdsText(): boolean {
    return this.#isComposing || (this.#sent !== "" && this.#field.value === this.#sent);
  }

  /** xterm.js puts its selection in the text area, for the browser to copy. */
  #dropForeignText(): void {
    if (!this.#isComposing && this.#field.value !== this.#sent) this.#field.value = this.#sent = "";
  }

  /** An unfinished word is held back, since a letter of it could answer a dialog. */
  #catchUp(): void {
    const { value, style } = this.#field;
    const kept = commonStart(this.#sent, value);
    const erased = DELETE.repeat(letters(this.#sent.slice(kept.length)).length);
    this.#sent = this.#isComposing ? kept : value;
    // Some keyboards type a space that does not break, which a shell would take for a letter.
    const added = this.#sent.slice(kept.length).replaceAll("\n", "\r").replaceAll("\u00a0", " ");
    if (erased || added) this.#terminal.input(erased + added);
    this.#preview.textContent = value.slice(this.#sent.length);
    const fontSize = `${this.#terminal.options.fontSize ?? 0}px`;
    Object.assign(this.#preview.style, { left: style.left, top: style.top, fontSize });
  }
}

function letters(text: string): string[] {
  return Array.from(new Intl.Segmenter().segment(text), (it) => it.segment);
}

function commonStart(before: string, after: string): string {
  if (after.startsWith(before)) return before;
  const [old, now] = [letters(before), letters(after)];
  const same = old.findIndex((letter, index) => letter !== now[index]);
  return old.slice(0, same).join("");
}
