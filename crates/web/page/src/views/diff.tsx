import type { JSX } from "preact";
import { useState } from "preact/hooks";

const LINES_AT_A_TIME = 1500;
const STYLES: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** Hunks in the unified format. */
export function Diff({ hunks }: { hunks: string }): JSX.Element {
  const [most, setMost] = useState(LINES_AT_A_TIME);
  const lines = hunks.replace(/\n$/, "").split("\n");
  return (
    <>
      <pre class="diff" tabIndex={0}>
        <code>
          {lines.slice(0, most).map((line) => (
            <span class={STYLES[line.charAt(0)]}>{line + "\n"}</span>
          ))}
        </code>
      </pre>
      {lines.length > most && (
        <button class="plain" onClick={() => setMost(most + LINES_AT_A_TIME)}>
          Show more ({lines.length - most} lines left)
        </button>
      )}
    </>
  );
}

export function Tally({ added, removed }: { added: number; removed: number }): JSX.Element {
  return (
    <span class="tally">
      <span class="state done">+{added}</span> <span class="state failed">−{removed}</span>
    </span>
  );
}
