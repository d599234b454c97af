import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import type { ChatState } from "../../protocol";
import type { Chat } from "../../state/chat";
import { connection, isDown } from "../../state/world";
import { useAction, useUntilLeft } from "../hooks";
import { Complaint, Icon } from "../parts";
import { markWords } from "./marks";
import { MessageView } from "./message";
import { useStickyScroll } from "./scroll";

const ABSENCES: Record<Exclude<ChatState, "ready">, string> = {
  empty: "Nothing has been said yet.",
  unknown: "The conversation is not known yet. An agent may name it only at its first prompt.",
  missing: "The transcript is missing: something was said here, but the agent's file is gone.",
  unsupported: "This agent keeps no chat that can be read.",
};

interface Props {
  chat: Chat;
  /** The id of the message to open at. */
  at?: string | undefined;
  /** The words to mark in that message. */
  marked?: string[];
  /** The view goes back to its end when this changes. */
  lastSent?: string | undefined;
  /** Better words for why there are no messages. */
  absences?: Partial<typeof ABSENCES>;
  /** What follows the messages. */
  children?: ComponentChildren;
}

/** A conversation's messages, kept current. */
export function Transcript({
  chat,
  at,
  marked = [],
  lastSent,
  absences,
  children,
}: Props): JSX.Element {
  useUntilLeft((signal) => chat.follow(signal), [chat, connection.value]);

  const page = chat.page.value;
  const earlier = useAction();
  const scroller = useStickyScroll(page?.messages[0]?.id, lastSent);
  const hasArrived = page?.messages.some((it) => it.id === at);
  useEffect(() => {
    if (at && page?.more && !hasArrived) earlier.run(() => chat.readBackTo(at));
  }, [at, hasArrived]);
  useLayoutEffect(() => {
    const sought = hasArrived && scroller.reveal(".sought");
    if (sought) markWords(sought, marked);
  }, [at, hasArrived]);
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
        {page && page.state !== "ready" && (
          <p class="nothing">{absences?.[page.state] ?? ABSENCES[page.state]}</p>
        )}
        {page?.messages.map((it) =>
          it.id === at ? (
            <div key={it.id} class="sought">
              <MessageView message={it} startsOpen />
            </div>
          ) : (
            <MessageView key={it.id} message={it} />
          ),
        )}
        {children}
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
