import { signal } from "@preact/signals";

const PREFIX = "kept.";

export function forgetKept(): void {
  for (const name of Object.keys(localStorage))
    if (name.startsWith(PREFIX)) localStorage.removeItem(name);
}

/** Fields that outlast their screen and the page itself, which a phone may drop at any time. */
export class Kept<T extends object> {
  readonly #name: string;
  /** It is set anew at each change, so that what shows the fields is drawn again. */
  readonly #blank;

  constructor(name: string, blank: T) {
    this.#name = PREFIX + name;
    this.#blank = signal(blank);
  }

  /** It is read from the storage each time, so it goes when that is cleared. */
  get value(): T {
    const stored = JSON.parse(localStorage.getItem(this.#name) ?? "{}") as Partial<T>;
    return { ...this.#blank.value, ...stored };
  }

  change(fields: Partial<T>): void {
    localStorage.setItem(this.#name, JSON.stringify({ ...this.value, ...fields }));
    this.#blank.value = { ...this.#blank.value };
  }
}
