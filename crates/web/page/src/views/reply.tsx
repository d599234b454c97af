import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { PaneView } from "../protocol";
import { nameOf } from "../state/status";
import { canAct, unread } from "../state/world";
import "../styles/reply.css";
import { Composer } from "./chat/composer";
import { Unsent } from "./chat/unsent";

/** For an agent in the list whose turn has ended, and has yet to be looked at. */
export function Reply({ pane }: { pane: PaneView }): JSX.Element | null {
  const hasEnded = unread.value.some(
    (it) => it.pane === pane.id && ["done", "failed"].includes(it.kind) && !it.remedy,
  );
  const listens = pane.agent && pane.process === "live" && pane.decisions.length === 0;
  return canAct.value && hasEnded && listens ? <ReplyBox pane={pane} /> : null;
}

function ReplyBox({ pane }: { pane: PaneView }): JSX.Element {
  const [isOpen, setIsOpen] = useState(false);
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => box.current?.querySelector("textarea")?.focus(), [isOpen]);
  return (
    <div ref={box} class="reply">
      {isOpen ? (
        <>
          <Unsent id={pane.id} pane={pane} />
          <Composer pane={pane} />
        </>
      ) : (
        <button
          class="plain"
          aria-label={`Reply to ${nameOf(pane)}`}
          onClick={() => setIsOpen(true)}
        >
          Reply
        </button>
      )}
    </div>
  );
}
