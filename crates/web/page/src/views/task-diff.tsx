import type { JSX } from "preact";
import { call } from "../net/api";
import type { FileChange } from "../protocol";
import { Diff, Tally } from "./diff";
import { useFetched } from "./hooks";
import { Complaint, Folded } from "./parts";

/** With more files than this, each starts folded. */
const FEW = 8;

/** It is read again when `since` changes, as at the end of a turn. */
export function TaskDiff({ task, since }: { task: string; since?: number }): JSX.Element {
  const { value: diff, failure } = useFetched(
    (signal) => call("task.diff", { task }, signal),
    [task, since],
  );
  const patches = patchesOf(diff?.patch ?? "");
  return (
    <section class="scrolls" tabIndex={0} aria-label="Diff">
      <div class="chat">
        <Complaint about={failure} />
        {diff?.files.length === 0 && <p class="nothing">Nothing has changed since {diff.base}.</p>}
        {diff?.files.map((file, index) => (
          <Folded
            key={file.path}
            style="tool"
            summary={<Heading file={file} />}
            startsOpen={diff.files.length <= FEW}
            open={() => <Diff hunks={patches[index] ?? ""} />}
          />
        ))}
      </div>
    </section>
  );
}

function Heading({ file: { path, added, removed } }: { file: FileChange }): JSX.Element {
  return (
    <>
      <code>{path}</code>
      {added === null || removed === null ? (
        <small>binary</small>
      ) : (
        <Tally added={added} removed={removed} />
      )}
    </>
  );
}

/** One for each file, in git's order. A file that became a link has two parts, with one first line. */
function patchesOf(patch: string): string[] {
  const parts = new Map<string, string>();
  for (const part of patch.split(/^diff --git /m).slice(1)) {
    const [, heading = "", rest = ""] = /^(.*?)\n(.*)$/s.exec(part) ?? [];
    parts.set(heading, (parts.get(heading) ?? "") + rest.slice(Math.max(rest.search(/^@@ /m), 0)));
  }
  return [...parts.values()];
}
