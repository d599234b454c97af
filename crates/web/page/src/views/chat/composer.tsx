import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../../net/api";
import type { PaneView } from "../../protocol";
import { attach, detach, draftOf, filesOf, setDraft, setFiles } from "../../state/drafts";
import { post } from "../../state/outbox";
import { link } from "../../state/route";
import { nameOf } from "../../state/status";
import { useAction } from "../hooks";
import { Complaint, Icon } from "../parts";
import { Files, Sources } from "./attachments";

export function Composer({ pane }: { pane: PaneView }): JSX.Element {
  const [text, files] = [draftOf(pane.id), filesOf(pane.id)];
  const box = useRef<HTMLTextAreaElement>(null);
  const { run, failure } = useAction();
  const attaching = useAction();
  const [isChoosing, setIsChoosing] = useState(false);
  const [wasCommand, setWasCommand] = useState(false);
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [text]);

  const send = (event: Event) => {
    event.preventDefault();
    // Read anew, since a second tap may come before the page is drawn again.
    const [typed, attached] = [draftOf(pane.id), filesOf(pane.id)];
    if (attaching.isBusy || (!typed.trim() && attached.length === 0)) return;
    post(pane.id, typed, false, attached);
    setWasCommand(typed.startsWith("/"));
    setDraft(pane.id, "");
    setFiles(pane.id, []);
    // This clears the complaint about a file that was refused.
    add([]);
  };
  const add = (chosen: File[]) => {
    setIsChoosing(false);
    attaching.run(() => attach(pane.id, chosen));
  };
  const addFrom = (event: Event, source: DataTransfer | null) => {
    if (!source?.files.length) return;
    // A spreadsheet's cells come as text and as a picture of them, and the text is what is meant.
    if (source.types.includes("text/html") && source.getData("text/plain").trim()) return;
    event.preventDefault();
    add([...source.files]);
  };
  // On a phone's keyboard, Enter is the only way to a new line.
  const onKeyDown = (event: KeyboardEvent) => {
    const sends =
      event.ctrlKey || event.metaKey || (!event.shiftKey && matchMedia("(pointer: fine)").matches);
    if (event.key === "Enter" && !event.isComposing && sends) send(event);
  };
  return (
    <>
      <Complaint about={failure ?? attaching.failure} />
      {wasCommand && (
        <small>
          What a command shows is in <a href={link(pane.id, "terminal")}>the terminal</a>.
        </small>
      )}
      <Files files={files} onRemove={(id) => detach(pane.id, id)} />
      {isChoosing && <Sources onChosen={add} />}
      <form class="composer" onSubmit={send}>
        <button
          type="button"
          class="round"
          aria-label="Attach"
          aria-expanded={isChoosing}
          onClick={() => setIsChoosing(!isChoosing)}
        >
          <Icon name="plus" />
        </button>
        <textarea
          ref={box}
          rows={1}
          aria-label="Prompt"
          placeholder={`Message ${nameOf({ ...pane, agent: pane.agent ?? pane.quit_agent })}`}
          value={text}
          onInput={(event) => setDraft(pane.id, event.currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={(event) => addFrom(event, event.clipboardData)}
          onDrop={(event) => addFrom(event, event.dataTransfer)}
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
        <button
          class="round primary"
          aria-label="Send"
          aria-disabled={attaching.isBusy || (!text.trim() && files.length === 0)}
        >
          <Icon name="send" />
        </button>
      </form>
    </>
  );
}
