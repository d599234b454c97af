import type { JSX } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import type { ChatState, PaneView } from "../../protocol";
import { Chat } from "../../state/chat";
import { outbox } from "../../state/outbox";
import { connection, isDown } from "../../state/world";
import { useAction } from "../hooks";
import { Complaint, Icon } from "../parts";
import { MessageView } from "./message";
import { useStickyScroll } from "./scroll";
import { Unsent } from "./unsent";

const ABSENCES: Record<Exclude<ChatState, "ready">, string> = {
  empty: "Nothing has been said yet.",
  unknown: "The conversation is not known yet. An agent may name it only at its first prompt.",
  missing: "The transcript is missing: something was said here, but the agent's file is gone.",
  unsupported: "This pane has no agent whose chat can be read. The terminal shows what it runs.",
};

function absence(state: keyof typeof ABSENCES, pane: PaneView): string {
  const why = state === "unknown" && pane.agent?.unarmed;
  return why ? `There is no chat, because this agent runs without hooks: ${why}.` : ABSENCES[state];
}

export function ChatView({ pane }: { pane: PaneView }): JSX.Element {
  const chat = useMemo(() => new Chat(pane.id), [pane.id]);
  useEffect(() => {
    const following = new AbortController();
    void chat.follow(following.signal);
    return () => following.abort();
  }, [chat, connection.value]);

  const page = chat.page.value;
  const earlier = useAction();
  const unsent = outbox.value.filter((it) => it.pane === pane.id);
  const scroller = useStickyScroll(page?.messages[0]?.id, unsent.at(-1)?.key);
  const isInTurn = pane.lifecycle === "working" || pane.lifecycle === "blocked";
  const tokens = page?.messages.findLast((it) => it.tokens)?.tokens;
  return (
    <section class="scrolls" ref={scroller.box} tabIndex={0} aria-label="Chat">
      <div class="chat">
        {page?.more && (
          <button
            class="plain"
            aria-disabled={earlier.isBusy}
            onClick={() => earlier.run(() => chat.readEarlier())}
          >
            Show earlier
          </button>
        )}
        <Complaint about={chat.failure.value ?? earlier.failure} />
        {!page && isDown.value && <p class="nothing">The chat will open when Rekindle is back.</p>}
        {page && page.state !== "ready" && <p class="nothing">{absence(page.state, pane)}</p>}
        {page?.messages.map((it) => (
          <MessageView key={it.id} message={it} />
        ))}
        {pane.lifecycle === "working" && (
          <p class="progress working">{pane.message ?? "Working"}…</p>
        )}
        {tokens && !isInTurn && (
          <p class="tokens">
            Last call: {tokens.input.toLocaleString()} tokens in, {tokens.output.toLocaleString()}{" "}
            out
          </p>
        )}
        <Unsent id={pane.id} pane={pane} />
      </div>
      {scroller.isAway && (
        <div class="to-end">
          <button class="round" aria-label="Jump to the latest message" onClick={scroller.toEnd}>
            <Icon name="send" />
          </button>
        </div>
      )}
    </section>
  );
}
