import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { call } from "../../net/api";
import type { PaneView } from "../../protocol";
import { discard, type Letter, post } from "../../state/outbox";
import { isBusy, nameOf } from "../../state/status";
import { isDown } from "../../state/world";
import { useAction } from "../hooks";
import { Complaint, Icon } from "../parts";

/** A phone may drop the page at any time, so drafts are stored too. */
const drafts = signal<Record<string, string>>({});

function draftOf(pane: string): string {
  return drafts.value[pane] ?? localStorage.getItem(`draft.${pane}`) ?? "";
}

function setDraft(pane: string, text: string): void {
  drafts.value = { ...drafts.value, [pane]: text };
  if (text) localStorage.setItem(`draft.${pane}`, text);
  else localStorage.removeItem(`draft.${pane}`);
}

export function Composer({ pane }: { pane: PaneView }): JSX.Element {
  const text = draftOf(pane.id);
  const box = useRef<HTMLTextAreaElement>(null);
  const { run, failure } = useAction();
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [text]);

  const send = (event: Event) => {
    event.preventDefault();
    // Read anew, since a second tap may come before the page is drawn again.
    const typed = draftOf(pane.id);
    if (!typed.trim()) return;
    post(pane.id, typed);
    setDraft(pane.id, "");
  };
  // On a phone's keyboard, Enter is the only way to a new line.
  const onKeyDown = (event: KeyboardEvent) => {
    const sends =
      event.ctrlKey || event.metaKey || (!event.shiftKey && matchMedia("(pointer: fine)").matches);
    if (event.key === "Enter" && !event.isComposing && sends) send(event);
  };
  return (
    <>
      <Complaint about={failure} />
      <form class="composer" onSubmit={send}>
        <textarea
          ref={box}
          rows={1}
          aria-label="Prompt"
          placeholder={`Message ${nameOf(pane)}`}
          value={text}
          onInput={(event) => setDraft(pane.id, event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        {pane.lifecycle === "working" && (
          <button
            type="button"
            class="round"
            aria-label="Interrupt"
            onClick={() => run(() => call("pane.interrupt", { pane: pane.id }))}
          >
            <Icon name="stop" />
          </button>
        )}
        <button class="round primary" aria-label="Send" aria-disabled={!text.trim()}>
          <Icon name="send" />
        </button>
      </form>
    </>
  );
}

export function Unsent({ letter, pane }: { letter: Letter; pane: PaneView }): JSX.Element {
  const edit = () => {
    setDraft(pane.id, [letter.text, draftOf(pane.id)].filter(Boolean).join("\n"));
    discard(letter);
  };
  const waiting = isBusy(pane) ? "Waits until the agent is ready" : "Sending…";
  return (
    <div class="unsent">
      <p class="said user">{letter.text}</p>
      {letter.refusal ? (
        <>
          <Complaint about={letter.refusal} />
          <div class="buttons">
            <button onClick={() => discard(letter)}>Discard</button>
            <button onClick={edit}>Edit</button>
          </div>
        </>
      ) : (
        <small role="status">{isDown.value ? "Will be sent when Rekindle is back" : waiting}</small>
      )}
    </div>
  );
}
