// Prompts that the agent does not have yet: in the server's queue, or still on this device.
// Drafts that were erased from its input box are shown with them.
import type { ComponentChildren, JSX } from "preact";
import type { PaneView, Queued } from "../../protocol";
import { type Attached, received } from "../../state/files";
import {
  discard,
  type Fate,
  type Letter,
  outbox,
  takeBack,
  takeFromQueue,
} from "../../state/outbox";
import { link } from "../../state/route";
import { canAct, isDown } from "../../state/world";
import { Complaint } from "../parts";
import { Files } from "./attachments";

export function Unsent({ id, pane }: { id: string; pane?: PaneView }): JSX.Element {
  const letters = outbox.value.filter((it) => it.pane === id);
  const stays = ({ key }: Queued) => !letters.some((it) => it.key === key && it.fate);
  const queue = pane?.queue.filter(stays) ?? [];
  const own = letters.filter((it) => queue.every(({ key }) => key !== it.key));
  return (
    <>
      {pane?.drafts.filter(stays).map((it) => (
        <InQueue key={it.key} pane={pane} queued={it} isDraft />
      ))}
      {pane && queue.map((it) => <InQueue key={it.key} pane={pane} queued={it} />)}
      {own.map((it) => (
        <OnDevice key={it.key} letter={it} />
      ))}
    </>
  );
}

function InQueue({
  pane,
  queued,
  isDraft = false,
}: {
  pane: PaneView;
  queued: Queued;
  isDraft?: boolean;
}): JSX.Element {
  const { text, attachments, problem } = queued;
  const replaces = problem?.remedy?.kind === "replace";
  const step = (words: string, fate: Fate) =>
    canAct.value && (
      <button class="plain" onClick={() => takeFromQueue(pane.id, queued, fate)}>
        {words}
      </button>
    );
  return (
    <Bubble text={text} files={attachments}>
      {/* The actions below stand in for the problem's hint. */}
      <Complaint about={problem && { ...problem, hint: "", remedy: null, advice: "" }} />
      <div class="actions">
        {problem ? (
          <a href={link(pane.id, "terminal")}>See the terminal</a>
        ) : (
          <small role="status">{isDraft ? "Was in the input box" : waitOf(pane)}</small>
        )}
        {step("Take back", "edit")}
        {problem && (replaces ? step("Replace the draft", "replace") : step("Send again", "send"))}
        {!problem && !isDraft && isHeld(pane) && step("Send now", "now")}
        {isDraft && step("Discard", "discard")}
      </div>
    </Bubble>
  );
}

function isHeld({ setback, continues_at }: PaneView): boolean {
  return setback === "limited" || Boolean(continues_at);
}

function waitOf(pane: PaneView): string {
  const { process, quit_agent } = pane;
  const isAway =
    process === "resumable" || process === "exited" || (process === "live" && quit_agent);
  if (isAway) return "Waits until you resume the agent";
  return isHeld(pane) ? "Waits until the agent can go on" : "Waits until the agent is ready";
}

function OnDevice({ letter }: { letter: Letter }): JSX.Element {
  const { text, files, refusal, fate, isExcerpt } = letter;
  const isInDoubt = refusal?.code === "unauthorized";
  const isOver = refusal && !isInDoubt && (isExcerpt ?? refusal.code === "too_late");
  // A prompt that is only text is in the queue a moment later, and can be taken back there.
  const isHeldUp = !fate && (isDown.value || Boolean(files?.length));
  return (
    <Bubble text={text} files={files}>
      <Complaint about={refusal} />
      <div class="actions">
        {!refusal && <small role="status">{progressOf(letter)}</small>}
        {(refusal ?? isHeldUp) && (
          <button class="plain" onClick={() => (isOver ? discard : takeBack)(letter)}>
            {isOver ? "Dismiss" : "Take back"}
          </button>
        )}
      </div>
    </Bubble>
  );
}

function progressOf({ fate, files = [] }: Letter): string {
  if (fate && isDown.value)
    return "Will be taken back when Rekindle is back, if there is still time";
  if (fate) return "Taking it back…";
  if (isDown.value) return "Will be sent when Rekindle is back";
  const sum = (part: (file: Attached) => number) => files.reduce((all, it) => all + part(it), 0);
  const share = sum((it) => received.value[it.id] ?? 0) / sum((it) => it.size);
  return share > 0 ? `Sending… ${Math.floor(share * 100)}%` : "Sending…";
}

interface BubbleProps {
  text: string;
  files: Attached[] | undefined;
  children: ComponentChildren;
}

function Bubble({ text, files, children }: BubbleProps): JSX.Element {
  return (
    <div class="unsent">
      {text && <p class="said user">{text}</p>}
      <Files files={files} />
      {children}
    </div>
  );
}
