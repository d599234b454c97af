import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { DiffLine } from "../protocol";
import { spelledOut } from "./spelling";

const LINES_AT_A_TIME = 1500;
const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", "@": "hunk" };

/** Hunks in the unified format, as an agent has written them. */
export function Diff({ hunks }: { hunks: string }): JSX.Element {
  const texts = spelledOut(hunks.replaceAll("\r\n", "\n")).replace(/\n$/, "").split("\n");
  return (
    <Lines lines={texts.map((text) => ({ kind: KINDS[text.charAt(0)] ?? "context", text }))} />
  );
}

export function Lines({ lines }: { lines: DiffLine[] }): JSX.Element {
  const [most, setMost] = useState(LINES_AT_A_TIME);
  return (
    <>
      <pre class="diff" tabIndex={0}>
        <code>
          {lines.slice(0, most).map((line) => (
            <span class={line.kind}>{line.text + "\n"}</span>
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
