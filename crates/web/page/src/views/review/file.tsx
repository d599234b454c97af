// One file of a diff, which is folded once it has been read.
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Comment, FileChange } from "../../protocol";
import { placeOf, type Reviewing } from "../../state/review";
import { counted } from "../../state/words";
import { canAct } from "../../state/world";
import { Tally } from "../diff";
import { useAction } from "../hooks";
import { Complaint } from "../parts";
import { breakable, Path } from "../path";
import { spelledOut } from "../spelling";
import { commentOn, Comments, draftIn } from "./comments";
import { Lines } from "./lines";
import type { Found } from "./search";

interface FileProps {
  reviewing: Reviewing;
  file: FileChange;
  startsOpen: boolean;
  sought: RegExp | undefined;
  /** The search's current match, if it is in this file. */
  found: Found | undefined;
}

export function File({ reviewing, file, startsOpen, sought, found }: FileProps): JSX.Element {
  const { path, added, removed, notes, digest, lines = [] } = file;
  const { run, failure } = useAction();
  const [isRead, draft] = [reviewing.isRead(file), draftIn(reviewing.pane)];
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = chosen ?? (draft?.path === path || (startsOpen && !isRead));
  const element = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    if (found) setChosen(true);
    if (found && found.line === undefined) element.current?.scrollIntoView();
  }, [Boolean(found), found?.line]);

  const comments = reviewing.review.value.comments.filter((it) => it.path === path);
  const places = new Map(comments.map((it) => [it, placeOf(it, lines)]));
  const draftPlace = draft?.path === path ? placeOf(draft, lines) : null;
  const under = (line: number | undefined) => {
    const here = comments.filter((it) => places.get(it) === line);
    const props = { reviewing, comments: here, hasDraft: draftPlace === line };
    return (
      (here.length > 0 || props.hasDraft) && <Comments {...props} isPlaced={line !== undefined} />
    );
  };
  const choose = (line: number) => {
    const [first, last] = rangeWith(line, draft, draftPlace);
    commentOn(
      reviewing.pane,
      path,
      lines.slice(first, last + 1).filter((it) => it.number != null),
    );
  };
  const mark = async () => {
    await reviewing.edit(isRead ? { unread: digest } : { read: digest });
    setChosen(isRead);
    element.current?.scrollIntoView({ block: "nearest" });
  };
  return (
    <details
      ref={element}
      class={isRead ? "tool file is-read" : "tool file"}
      open={isOpen}
      onToggle={(event) => event.currentTarget.open !== isOpen && setChosen(!isOpen)}
    >
      <summary>
        <Path path={spelledOut(path)} />
        {comments.length > 0 && <small>{counted(comments.length, "comment")}</small>}
        {isRead && <small class="state done">✓ read</small>}
        {added !== null && removed !== null && <Tally added={added} removed={removed} />}
        {notes && <small class="notes">{breakable(spelledOut(notes.join(", ")))}</small>}
      </summary>
      {isOpen && (
        <>
          {under(undefined)}
          <Lines
            file={file}
            sought={sought}
            found={found?.line}
            under={under}
            onChoose={canAct.value ? choose : undefined}
          />
          <Complaint about={failure} />
          {canAct.value && (
            <div class="file-tools">
              <button class="plain" onClick={() => commentOn(reviewing.pane, path, [])}>
                Comment
              </button>
              {digest && (
                <button class="plain" onClick={() => run(mark)}>
                  Mark as {isRead ? "unread" : "read"}
                </button>
              )}
            </div>
          )}
        </>
      )}
    </details>
  );
}

/** A tap beside the lines of the comment that is being written widens it, and one within narrows it. */
function rangeWith(
  line: number,
  draft: Comment | null,
  last: number | null | undefined,
): [number, number] {
  if (last == null) return [line, line];
  const first = Math.max(0, last + 1 - (draft?.lines?.length ?? 1));
  return line >= first && line <= last
    ? [line, line]
    : [Math.min(first, line), Math.max(last, line)];
}
