// A conversation that is read without its agent.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { call } from "../net/api";
import type { ConversationView } from "../protocol";
import { Chat } from "../state/chat";
import { Once } from "../state/once";
import { link } from "../state/route";
import { canAct, session } from "../state/world";
import { Transcript } from "./chat/transcript";
import { useAction, useFetched } from "./hooks";
import { Complaint, Screen } from "./parts";
import { originOf, titleOf } from "./past";
import { breakable } from "./path";
import { soughtWords } from "./search";

const reopenings = new Once("past");

interface Props {
  id: string;
  /** It opens at the message with this id, or else at its end. */
  at: string | undefined;
  /** A search has led here. */
  isHit?: boolean;
}

export function PastChat({ id, at, isHit }: Props): JSX.Element {
  const { value: about, failure } = useFetched(
    (signal) => call("conversation.show", { conversation: id }, signal),
    [id],
  );
  const chat = useMemo(() => new Chat({ conversation: id }), [id]);
  return (
    <Screen
      title={about ? titleOf(about) : "Conversation"}
      subtitle={about && originOf(about)}
      back={
        isHit
          ? { href: link("search"), label: "Back to the search" }
          : { href: link("past"), label: "Back to the past conversations" }
      }
    >
      {!about && <Complaint about={failure} />}
      {about && <Transcript chat={chat} at={at} marked={isHit ? soughtWords.value : []} />}
      <div class="dock">
        {about && <GoOn about={about} isLost={chat.page.value?.state === "missing"} />}
      </div>
    </Screen>
  );
}

function GoOn({ about, isLost }: { about: ConversationView; isLost: boolean }): JSX.Element | null {
  const { run, isBusy, failure } = useAction();
  const { id, pane, reopens_in } = about;
  if (pane) return <a href={link(pane)}>It is open in a pane.</a>;
  if (!canAct.value) return <small>This device is read-only.</small>;
  if (isLost) return null;
  const reopen = async () => {
    const params = { conversation: id, cwd: session.value?.home ?? "/" };
    const opened = await reopenings.send(id, (key) => call("pane.new", { ...params, key }));
    location.replace(link(opened.id));
  };
  return (
    <>
      {reopens_in && (
        <small>
          Its task was removed, so it goes on in the main checkout, {breakable(reopens_in)}.
        </small>
      )}
      <Complaint about={failure} />
      <button class="primary" aria-disabled={isBusy} onClick={() => run(reopen)}>
        Reopen
      </button>
    </>
  );
}
