// What was written for a pane that has been closed since.
import type { JSX } from "preact";
import { allDrafts, discardDraft, draftOf, filesOf } from "../state/drafts";
import { outbox } from "../state/outbox";
import { link } from "../state/route";
import { panes } from "../state/world";
import { Files } from "./chat/attachments";

/** Rows for the list, one for each such pane. */
export function orphanRows(): JSX.Element[] {
  const texts = new Map([...outbox.value, ...allDrafts()].map((it) => [it.pane, it.text]));
  return [...texts]
    .filter(([pane]) => panes.value?.every((it) => it.id !== pane))
    .map(([pane, text]) => (
      <li key={pane}>
        <a class="row quiet" href={link(pane)}>
          <span class="glyph" aria-hidden="true">
            ✎
          </span>
          <span class="name">
            <b>{pane}</b>
          </span>
          <span class="detail">{text}</span>
        </a>
      </li>
    ));
}

export function OrphanedDraft({ pane }: { pane: string }): JSX.Element | null {
  const [text, files] = [draftOf(pane), filesOf(pane)];
  if (!text && files.length === 0) return null;
  return (
    <section class="card" aria-label="Not sent">
      <h2>Not sent</h2>
      <p class="wraps">{text}</p>
      <Files files={files} />
      <button onClick={() => discardDraft(pane)}>Discard</button>
    </section>
  );
}
