import type { JSX } from "preact";
import { call } from "../net/api";
import type { FileChange } from "../protocol";
import { Lines, Tally } from "./diff";
import { useFetched } from "./hooks";
import { Complaint, Folded } from "./parts";
import { Path } from "./path";

/** With more files than this, each starts folded. */
const FEW = 8;

/** It is read again when `since` changes, as at the end of a turn. */
export function TaskDiff({ task, since }: { task: string; since?: number }): JSX.Element {
  const { value: diff, failure } = useFetched(
    (signal) => call("task.diff", { task, lines: true }, signal),
    [task, since],
  );
  return (
    <section class="scrolls" tabIndex={0} aria-label="Diff">
      <div class="chat">
        <Complaint about={failure} />
        {diff?.files.length === 0 && <p class="nothing">Nothing has changed since {diff.base}.</p>}
        {diff?.files.map((file) => (
          <Folded
            key={file.path}
            style="tool"
            summary={<Heading file={file} />}
            startsOpen={diff.files.length <= FEW}
            open={() => <>{file.lines && <Lines lines={file.lines} />}</>}
          />
        ))}
      </div>
    </section>
  );
}

function Heading({ file: { path, added, removed, notes } }: { file: FileChange }): JSX.Element {
  return (
    <>
      <Path path={path} />
      {notes && <small>{notes.join(", ")}</small>}
      {added !== null && removed !== null && <Tally added={added} removed={removed} />}
    </>
  );
}
