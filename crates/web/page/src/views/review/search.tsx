// Finds text in a diff's paths and lines, those that are folded too.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { FileChange } from "../../protocol";
import { verbatim } from "../parts";

/** With no line, the match is in the file's path. */
export interface Found {
  file: FileChange;
  line?: number;
}

export interface Search {
  text: string;
  pattern: RegExp | undefined;
  count: number;
  index: number;
  current: Found | undefined;
  type: (text: string) => void;
  step: (by: number) => void;
}

export function useSearch(files: FileChange[]): Search {
  const [{ text, steps }, set] = useState({ text: "", steps: 0 });
  const pattern = useMemo(() => patternOf(text), [text]);
  const all = useMemo(
    () => (pattern ? files.flatMap((it) => foundIn(it, pattern)) : []),
    [files, pattern],
  );
  const index = ((steps % all.length) + all.length) % all.length;
  return {
    text,
    pattern,
    count: all.length,
    index,
    current: all[index],
    type: (text) => set({ text, steps: 0 }),
    step: (by) => set({ text, steps: steps + by }),
  };
}

/** The text is taken as it is. Case counts only if it has a capital. */
function patternOf(text: string): RegExp | undefined {
  const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text ? new RegExp(`(${escaped})`, text === text.toLowerCase() ? "iu" : "u") : undefined;
}

function foundIn(file: FileChange, pattern: RegExp): Found[] {
  const lines = (file.lines ?? []).flatMap((it, line) =>
    it.number != null && pattern.test(it.text.slice(1)) ? [{ file, line }] : [],
  );
  return pattern.test(file.path) ? [{ file }, ...lines] : lines;
}

export function SearchBar({ search }: { search: Search }): JSX.Element {
  const next = (event: Event) => {
    event.preventDefault();
    search.step(1);
  };
  return (
    <form role="search" class={search.text ? "is-used" : ""} onSubmit={next}>
      <input
        type="search"
        aria-label="Search the diff"
        placeholder="Search"
        value={search.text}
        onInput={(event) => search.type(event.currentTarget.value)}
        {...verbatim}
      />
      {search.text && (
        <>
          <small role="status">
            {search.count ? `${search.index + 1} of ${search.count}` : "No match"}
          </small>
          <button
            type="button"
            class="round"
            aria-label="Previous match"
            onClick={() => search.step(-1)}
          >
            ↑
          </button>
          <button class="round" aria-label="Next match">
            ↓
          </button>
        </>
      )}
    </form>
  );
}
