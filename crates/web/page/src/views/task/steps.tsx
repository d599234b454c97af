// A button for each step that the server offers. Where it refuses, the way on is offered.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Failure } from "../../net/api";
import type { TaskOffer, TaskStep, TaskView } from "../../protocol";
import { type Consent, take } from "../../state/task-steps";
import { useAction } from "../hooks";
import { Complaint, sentence } from "../parts";

interface Attempt extends TaskOffer {
  consent: Consent;
}

const COMMITTING: TaskStep[] = ["merge", "squash", "pr"];
/** A stray tap must not take these. */
const QUESTIONS: Partial<Record<TaskStep, string>> = {
  merge: "Its commits go into that branch.",
  squash: "Its work goes into that branch as one commit.",
  pr: "Its branch is pushed.",
  reset: "Its agent starts anew, with the task's first prompt. No file changes.",
  remove: "Its panes are closed and its worktree is removed. It can be restored for 14 days.",
};

export function Steps({ task }: { task: TaskView }): JSX.Element {
  const { run, isBusy, failure } = useAction();
  const [asking, setAsking] = useState<TaskOffer>();
  const [last, setLast] = useState<Attempt>();
  const [notes, setNotes] = useState<string[]>([]);
  const send = (attempt: Attempt) =>
    run(async () => {
      setAsking(undefined);
      setLast(attempt);
      setNotes([]);
      setNotes(await take(task.name, attempt.step, attempt.consent));
    });
  if (asking)
    return <Question task={task} offer={asking} send={send} cancel={() => setAsking(undefined)} />;
  const choose = (offer: TaskOffer) => {
    if (!isBusy && offer.step in QUESTIONS) setAsking(offer);
    else send({ ...offer, consent: {} });
  };
  const way = failure && last && wayOn(task, last, failure);
  return (
    <>
      <Notes notes={isBusy ? [`${last?.label ?? ""}…`] : notes} />
      {way ? (
        <p class="complaint" role="alert">
          <strong>{sentence(failure.message)}</strong>
          <button onClick={() => send(way)}>{way.label}</button>
        </p>
      ) : (
        <Complaint about={failure} />
      )}
      {task.offers.map((offer) => (
        <button key={offer.step} aria-disabled={isBusy} onClick={() => choose(offer)}>
          {offer.label}
        </button>
      ))}
    </>
  );
}

function wayOn(task: TaskView, last: Attempt, { code, remedy }: Failure): Attempt | undefined {
  const { step, consent } = last;
  if (code === "merge_conflict" && remedy && task.pane)
    return { step: "fix_conflict", label: "Ask the agent to resolve it", consent: {} };
  if (consent.force) return undefined;
  const forced = { step, consent: { ...consent, force: true } };
  if (code === "in_turn") return { ...forced, label: "Take the work as it is" };
  if (code === "unsaved_work" && step === "remove")
    return { ...forced, label: "Discard it all the same" };
  return undefined;
}

interface QuestionProps {
  task: TaskView;
  offer: TaskOffer;
  send: (attempt: Attempt) => void;
  cancel: () => void;
}

function Question({ task, offer, send, cancel }: QuestionProps): JSX.Element {
  const [message, setMessage] = useState(task.name);
  const [delete_branch, setDeleteBranch] = useState(false);
  const needsCommit = COMMITTING.includes(offer.step) && Boolean(task.standing?.changed);
  const submit = (event: Event) => {
    event.preventDefault();
    send({ ...offer, consent: { commit: needsCommit ? message : undefined, delete_branch } });
  };
  return (
    <form class="card" aria-label={offer.label} onSubmit={submit}>
      <strong tabIndex={-1} ref={focus}>
        {offer.label}?
      </strong>
      <p>{QUESTIONS[offer.step]}</p>
      {needsCommit && (
        <label>
          Commit what is uncommitted, with this message
          <input required value={message} onInput={(it) => setMessage(it.currentTarget.value)} />
        </label>
      )}
      {offer.step === "remove" && (
        <label class="check">
          <input type="checkbox" onInput={(it) => setDeleteBranch(it.currentTarget.checked)} />
          Delete its branch too
        </label>
      )}
      <div class="buttons">
        <button type="button" onClick={cancel}>
          Cancel
        </button>
        <button class="primary">Go on</button>
      </div>
    </form>
  );
}

/** The button that had the focus has made way for the question. */
function focus(element: HTMLElement | null): void {
  element?.focus();
}

export function Notes({ notes }: { notes: string[] }): JSX.Element {
  return (
    <div class="notes" role="status">
      {notes.map((note) => (
        <p>{note.endsWith("…") ? note : sentence(note)}</p>
      ))}
    </div>
  );
}
