import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { call } from "../net/api";
import type { PaneView } from "../protocol";
import { onceAttended } from "../state/attention";
import { link } from "../state/route";
import { nameOf, needsYou, placeOf } from "../state/status";
import { canAct, ignore, panes, session } from "../state/world";
import { ChatView } from "./chat/chat";
import { Composer } from "./chat/composer";
import { Unsent } from "./chat/unsent";
import { Decisions } from "./decision/decisions";
import { useAction } from "./hooks";
import { capital, Complaint, Icon, Screen } from "./parts";
import { Revival } from "./revival";
import { TaskDiff } from "./task-diff";
import { TerminalView } from "./terminal/terminal";

export function Pane({ id, tab }: { id: string; tab: string | undefined }): JSX.Element {
  const pane = panes.value?.find((it) => it.id === id);
  if (pane) return <OpenPane pane={pane} wanted={tab} />;
  return (
    <Screen title={id}>
      <div class="scrolls">
        <div class="chat">
          <p class="nothing">{panes.value ? "This pane is closed." : "Waiting for Rekindle…"}</p>
          <Unsent id={id} />
        </div>
      </div>
    </Screen>
  );
}

function OpenPane({ pane, wanted }: { pane: PaneView; wanted: string | undefined }): JSX.Element {
  const closing = useAction();
  const isUnseen = canAct.value && needsYou(pane) && pane.decisions.length === 0;
  useEffect(
    () =>
      isUnseen
        ? onceAttended(() => void call("pane.seen", { pane: pane.id }).catch(ignore))
        : undefined,
    [isUnseen],
  );

  const tabs = [...(pane.agent ? ["chat"] : []), "terminal", ...(pane.task ? ["diff"] : [])];
  const hasChat = pane.agent && (pane.agent.has_chat ?? pane.agent.kind !== "generic");
  const usual = hasChat ? "chat" : "terminal";
  const tab = tabs.find((it) => it === wanted) ?? usual;
  const { words, tone } = pane.status;
  const close = () => {
    if (!confirm(`Close ${nameOf(pane)}? What runs in it is ended.`)) return;
    closing.run(() => call("pane.close", { pane: pane.id }).then(() => location.replace(link())));
  };
  return (
    <Screen
      title={nameOf(pane)}
      subtitle={
        <>
          <span class={`state ${tone}`}>{capital(words)}</span> · {placeOf(pane)}
        </>
      }
      tools={
        canAct.value && (
          <button class="round" aria-label="Close this pane" onClick={close}>
            <Icon name="close" />
          </button>
        )
      }
    >
      <nav class="tabs" aria-label="Views">
        {tabs.map((it) => (
          <button
            aria-current={it === tab && "page"}
            onClick={() => location.replace(link(pane.id, it))}
          >
            {capital(it)}
          </button>
        ))}
      </nav>
      <Complaint about={closing.failure} />
      {tab === "chat" && <ChatView pane={pane} />}
      {tab === "terminal" && <TerminalView pane={pane} />}
      {tab === "diff" && <TaskDiff task={pane.task ?? ""} since={pane.since} />}
      <div class="dock">
        {session.value?.device.read_only && <small>This device is read-only.</small>}
        {tab !== "terminal" && <Decisions pane={pane} />}
        <Revival key={pane.process} pane={pane} />
        {tab === "chat" && canAct.value && pane.agent && <Composer pane={pane} />}
      </div>
    </Screen>
  );
}
