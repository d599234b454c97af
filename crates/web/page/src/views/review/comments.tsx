// Comments that wait to be sent, and the one that is being written.
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Comment, DiffLine } from "../../protocol";
import { Kept } from "../../state/kept";
import { extentOf, type Reviewing } from "../../state/review";
import { link } from "../../state/route";
import { counted } from "../../state/words";
import { canAct } from "../../state/world";
import { useAction } from "../hooks";
import { Complaint } from "../parts";
import { breakable } from "../path";

/** By pane. A phone may drop the page in the middle of a sentence. */
const drafts = new Kept<Record<string, Comment | undefined>>("comments", {});

export function draftIn(pane: string): Comment | null {
  return drafts.value[pane] ?? null;
}

/** Begins a comment on these lines, or moves the one that is being written to them. */
export function commentOn(pane: string, path: string, lines: DiffLine[]): void {
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  drafts.change({ [pane]: { id, text: "", ...draftIn(pane), path, lines } });
}

interface CommentsProps {
  reviewing: Reviewing;
  comments: Comment[];
  /** The one that is being written belongs here too. */
  hasDraft: boolean;
  /** They stand under their line, and so need not quote it. */
  isPlaced?: boolean;
}

export function Comments({ reviewing, comments, hasDraft, isPlaced }: CommentsProps): JSX.Element {
  const draft = draftIn(reviewing.pane);
  return (
    <>
      {comments
        .filter((it) => it.id !== draft?.id)
        .map((it) => (
          <Saved key={it.id} reviewing={reviewing} comment={it} isPlaced={isPlaced} />
        ))}
      {hasDraft && draft && <Draft reviewing={reviewing} draft={draft} />}
    </>
  );
}

function Saved(props: { reviewing: Reviewing; comment: Comment; isPlaced?: boolean }): JSX.Element {
  const { reviewing, comment, isPlaced } = props;
  const { run, failure } = useAction();
  const remove = () => run(() => reviewing.edit({ comment: { ...comment, text: "" } }));
  return (
    <div class="comment">
      <small>
        On {extentOf(comment)}
        {!isPlaced && <> of {breakable(comment.path)}</>}
      </small>
      {!isPlaced && <code class="wraps">{comment.lines?.map((it) => it.text).join("\n")}</code>}
      <p class="wraps">{comment.text}</p>
      {canAct.value && !draftIn(reviewing.pane) && (
        <div>
          <button class="plain" onClick={() => drafts.change({ [reviewing.pane]: comment })}>
            Change
          </button>
          <button class="plain" onClick={remove}>
            Delete
          </button>
        </div>
      )}
      <Complaint about={failure} />
    </div>
  );
}

function Draft({ reviewing, draft }: { reviewing: Reviewing; draft: Comment }): JSX.Element {
  const { run, isBusy, failure } = useAction();
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => field.current?.focus(), []);
  const put = (comment?: Comment) => drafts.change({ [reviewing.pane]: comment });
  const save = (event: Event) => {
    event.preventDefault();
    run(() => reviewing.edit({ comment: draft }).then(() => put()));
  };
  return (
    <form class="comment" onSubmit={save}>
      <small>On {extentOf(draft)}. Tap another line’s number to take in the lines up to it.</small>
      <textarea
        ref={field}
        aria-label="Comment"
        rows={3}
        value={draft.text}
        onInput={(event) => put({ ...draft, text: event.currentTarget.value })}
      />
      <Complaint about={failure} />
      <div class="buttons">
        <button type="button" onClick={() => put()}>
          Cancel
        </button>
        <button class="primary" aria-disabled={isBusy}>
          Save
        </button>
      </div>
    </form>
  );
}

export function SendComments({ reviewing }: { reviewing: Reviewing }): JSX.Element | null {
  const { run, isBusy, failure } = useAction();
  const [wasSent, setWasSent] = useState(false);
  const [count, addressee] = [
    reviewing.review.value.comments.length,
    reviewing.diff.value?.addressee,
  ];
  if (!canAct.value || !reviewing.diff.value || (count === 0 && !wasSent)) return null;
  return (
    <div class="review-tools sending">
      <Complaint about={failure} />
      {!addressee ? (
        <small>The comments are kept until there is an agent to send them to.</small>
      ) : count === 0 ? (
        <small role="status">
          The comments are sent. <a href={link(addressee, "chat")}>See the chat.</a>
        </small>
      ) : (
        <button
          class="primary"
          aria-disabled={isBusy}
          onClick={() => run(() => reviewing.send().then(() => setWasSent(true)))}
        >
          Send {counted(count, "comment")}
        </button>
      )}
    </div>
  );
}
