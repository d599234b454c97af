// The diff of a pane, a task or a turn: to read, to comment on, and to take back.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import "../../styles/review.css";
import { Reviewing } from "../../state/review";
import { Tally } from "../diff";
import { useUntilLeft } from "../hooks";
import { capital, Complaint, sentence } from "../parts";
import { Comments, draftIn, SendComments } from "./comments";
import { File } from "./file";
import { SearchBar, useSearch } from "./search";
import { UndoTurn } from "./undo";

/** With more files than this, each starts folded, and so they are a list. */
const FEW = 8;

/** `pane` may be the name of a task whose pane is closed. */
export function ReviewView({ pane }: { pane: string }): JSX.Element {
  const reviewing = useMemo(() => new Reviewing(pane), [pane]);
  const [turn, setTurn] = useState<number>();
  useUntilLeft((signal) => reviewing.followDiff(turn, signal), [reviewing, turn]);
  useUntilLeft((signal) => reviewing.followReview(signal), [reviewing]);
  const diff = reviewing.diff.value;
  const isCurrent = (diff?.turn ?? undefined) === turn;
  const files = diff && isCurrent ? diff.files : [];
  const search = useSearch(files);
  const shownTurn = diff?.turns.find((it) => it.number === turn);
  const sum = (field: "added" | "removed") => files.reduce((all, it) => all + (it[field] ?? 0), 0);
  const isElsewhere = ({ path }: { path: string }) => files.every((it) => it.path !== path);
  const draft = draftIn(pane);
  return (
    <>
      {diff && (
        <div class="review-tools">
          {diff.turns.length > 0 && (
            <select
              aria-label="Changes to show"
              value={turn ?? ""}
              onChange={(event) => setTurn(Number(event.currentTarget.value) || undefined)}
            >
              <option value="">All changes</option>
              {diff.turns.toReversed().map((it) => (
                <option value={it.number}>{capital(it.label)}</option>
              ))}
            </select>
          )}
          <SearchBar search={search} />
        </div>
      )}
      <section class="scrolls" tabIndex={0} aria-label="Diff">
        <div class="review">
          <Complaint about={reviewing.failure.value} />
          {diff && isCurrent && (
            <>
              <p class="summary">
                {diff.partial ? (
                  "Reading…"
                ) : files.length === 0 ? (
                  "Nothing has changed."
                ) : (
                  <>
                    <span>
                      {files.filter((it) => reviewing.isRead(it)).length} of {files.length} read
                    </span>
                    <Tally added={sum("added")} removed={sum("removed")} />
                  </>
                )}
              </p>
              {shownTurn && <UndoTurn key={turn} pane={pane} turn={shownTurn} />}
              {diff.warnings.map((it) => (
                <p class="caveat">{sentence(it)}</p>
              ))}
              <Comments
                reviewing={reviewing}
                comments={reviewing.review.value.comments.filter(isElsewhere)}
                hasDraft={draft !== null && isElsewhere(draft)}
              />
            </>
          )}
          {files.map((file) => (
            <File
              key={`${turn ?? ""}:${file.path}`}
              reviewing={reviewing}
              file={file}
              startsOpen={files.length <= FEW && !diff?.partial}
              sought={search.pattern}
              found={search.current?.file === file ? search.current : undefined}
            />
          ))}
        </div>
      </section>
      <SendComments reviewing={reviewing} />
    </>
  );
}
