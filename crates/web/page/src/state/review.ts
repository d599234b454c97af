// A diff and its comments, each kept current by a request that waits for its next version.
import { signal } from "@preact/signals";
import { call, type Failure } from "../net/api";
import { keepAsking, WAIT_MS } from "../net/following";
import type { Comment, DiffLine, FileChange, PaneDiff, Params, Review } from "../protocol";

export class Reviewing {
  readonly diff = signal<PaneDiff | null>(null);
  readonly review = signal<Review>({ comments: [], read: [], version: 0 });
  readonly failure = signal<Failure | null>(null);

  /** `pane` may be a task's name. */
  constructor(readonly pane: string) {}

  /** With no turn, the whole checkout. */
  followDiff(turn: number | undefined, signal: AbortSignal): Promise<void> {
    let known: string | undefined;
    return keepAsking(signal, this.failure, async () => {
      const changed_since = this.failure.peek() ? undefined : known;
      // A first reply may take long in a large checkout, and must not be cut short.
      const timeout_ms = changed_since === undefined ? undefined : WAIT_MS;
      const params = {
        pane: this.pane,
        turn,
        lines: true,
        preview: true,
        changed_since,
        timeout_ms,
      };
      const diff = await call("pane.diff", params, signal);
      const old = new Map(this.diff.peek()?.files.map((it) => [it.path, it]));
      known = diff.version;
      this.diff.value = {
        ...diff,
        files: diff.files.map((it) => unlessSame(it, old.get(it.path))),
      };
    });
  }

  followReview(signal: AbortSignal): Promise<void> {
    return keepAsking(signal, null, async () => {
      const params = { pane: this.pane, changed_since: this.review.peek().version };
      this.#take(await call("review.read", { ...params, timeout_ms: WAIT_MS }, signal));
    });
  }

  async edit(change: Omit<Params<"review.edit">, "pane">): Promise<void> {
    this.#take(await call("review.edit", { pane: this.pane, ...change }));
  }

  async send(): Promise<void> {
    this.#take(await call("review.send", { pane: this.pane }));
  }

  isRead(file: FileChange): boolean {
    return this.review.value.read.includes(file.digest ?? "");
  }

  #take(review: Review): void {
    if (review.version > this.review.peek().version) this.review.value = review;
  }
}

/** A file that stays the same object keeps its colours, and is not drawn again. */
function unlessSame(file: FileChange, old: FileChange | undefined): FileChange {
  return old && JSON.stringify(old) === JSON.stringify(file) ? old : file;
}

/** The index of a comment's last line, which an edit above may have moved. */
export function placeOf(comment: Comment, lines: DiffLine[]): number | undefined {
  const last = comment.lines?.at(-1);
  if (!last) return undefined;
  const isAlike = (it: DiffLine) =>
    it.number != null &&
    it.text.slice(1) === last.text.slice(1) &&
    (it.kind === "removed") === (last.kind === "removed");
  const distance = (at: number) => Math.abs((lines[at]?.number ?? 0) - (last.number ?? 0));
  const alike = lines.flatMap((it, at) => (isAlike(it) ? [at] : []));
  return alike.sort((a, b) => distance(a) - distance(b))[0];
}

/** As in "line 7" or "lines 7–9". */
export function extentOf({ lines = [] }: Comment): string {
  const kept = lines.filter((it) => it.kind !== "removed");
  const numbers = (kept.length > 0 ? kept : lines).flatMap((it) => it.number ?? []);
  const [first, last] = [numbers[0], numbers.at(-1)];
  if (first === undefined) return "the whole file";
  const age = kept.length > 0 ? "" : "old ";
  return first === last ? `${age}line ${first}` : `${age}lines ${first}–${last ?? ""}`;
}
