import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../../net/api";
import type { PaneView } from "../../protocol";
import { draftOf, setDraft } from "../../state/drafts";
import { post } from "../../state/outbox";
import { link } from "../../state/route";
import { nameOf } from "../../state/status";
import { useAction } from "../hooks";
import { Complaint, Icon } from "../parts";

export function Composer({ pane }: { pane: PaneView }): JSX.Element {
  const text = draftOf(pane.id);
  const box = useRef<HTMLTextAreaElement>(null);
  const { run, failure } = useAction();
  const [wasCommand, setWasCommand] = useState(false);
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
    setWasCommand(typed.startsWith("/"));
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
      {wasCommand && (
        <small>
          What a command shows is in <a href={link(pane.id, "terminal")}>the terminal</a>.
        </small>
      )}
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
