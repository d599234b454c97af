import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { PaneView } from "../../protocol";
import { Chat } from "../../state/chat";
import { outbox } from "../../state/outbox";
import { Transcript } from "./transcript";
import { Unsent } from "./unsent";

export function ChatView({ pane }: { pane: PaneView }): JSX.Element {
  const chat = useMemo(() => new Chat({ pane: pane.id }), [pane.id]);
  const lastSent = outbox.value.findLast((it) => it.pane === pane.id)?.key;
  const isInTurn = pane.lifecycle === "working" || pane.lifecycle === "blocked";
  const tokens = chat.page.value?.messages.findLast((it) => it.tokens)?.tokens;
  const unarmed = pane.agent?.unarmed;
  const absences = {
    unsupported: "This pane has no agent whose chat can be read. The terminal shows what it runs.",
    ...(unarmed && {
      unknown: `There is no chat, because this agent runs without hooks: ${unarmed}.`,
    }),
  };
  return (
    <Transcript chat={chat} lastSent={lastSent} absences={absences}>
      {pane.lifecycle === "working" && <p class="progress working">{pane.message ?? "Working"}…</p>}
      {tokens && !isInTurn && (
        <p class="tokens">
          Last call: {tokens.input.toLocaleString()} tokens in, {tokens.output.toLocaleString()} out
        </p>
      )}
      <Unsent id={pane.id} pane={pane} />
    </Transcript>
  );
}
