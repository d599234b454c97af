import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { call } from "../net/api";
import type { PaneView } from "../protocol";
import { onceAttended } from "../state/attention";
import { Once } from "../state/once";
import { link } from "../state/route";
import { sawRunning } from "../state/start-form";
import { nameOf, needsYou, placeOf } from "../state/status";
import { canAct, ignore, panes, session } from "../state/world";
import { ChatView } from "./chat/chat";
import { Composer } from "./chat/composer";
import { Unsent } from "./chat/unsent";
import { Decisions } from "./decision/decisions";
import { useAction } from "./hooks";
import { MessagesOf } from "./messages";
import { OrphanedDraft } from "./orphans";
import { capital, Complaint, Icon, Screen } from "./parts";
import { ReviewView } from "./review/review";
import { Revival } from "./revival";
import { SleepButton, weightOf } from "./sleep";
import { StartWarnings } from "./start-warnings";
import { TaskPanel } from "./task/panel";
import { TerminalView } from "./terminal/terminal";
import { UsageLine } from "./usage";

const shells = new Once("shell");

export function Pane({ id, tab }: { id: string; tab: string | undefined }): JSX.Element {
  const pane = panes.value?.find((it) => it.id === id);
  if (pane) return <OpenPane pane={pane} wanted={tab} />;
  return (
    <Screen title={id}>
      <div class="scrolls">
        <div class="chat">
          <p class="nothing">{panes.value ? "This pane is closed." : "Waiting for Rekindle…"}</p>
          {panes.value && <MessagesOf pane={id} />}
          <Unsent id={id} />
          {panes.value && <OrphanedDraft pane={id} />}
        </div>
      </div>
    </Screen>
  );
}

function OpenPane({ pane, wanted }: { pane: PaneView; wanted: string | undefined }): JSX.Element {
  const { run, failure } = useAction();
  useEffect(() => {
    if (pane.process === "live") sawRunning(pane);
  }, [pane.process]);
  const isUnseen = canAct.value && needsYou(pane) && pane.decisions.length === 0;
  useEffect(
    () =>
      isUnseen
        ? onceAttended(() => void call("pane.seen", { pane: pane.id }).catch(ignore))
        : undefined,
    [isUnseen],
  );

  const agent = pane.agent ?? pane.quit_agent;
  const tabs = [
    ...(agent ? ["chat"] : []),
    "terminal",
    ...(pane.task ? ["diff", "task"] : pane.git ? ["diff"] : []),
  ];
  const hasChat = agent && (agent.has_chat ?? agent.kind !== "generic");
  const usual = hasChat ? "chat" : "terminal";
  const tab = tabs.find((it) => it === wanted) ?? usual;
  const { words, tone } = pane.status;
  const close = () => {
    if (!confirm(`Close ${nameOf(pane)}? What runs in it is ended.`)) return;
    run(() => call("pane.close", { pane: pane.id }).then(() => location.replace(link())));
  };
  const openShell = async () => {
    const place = { cwd: pane.cwd, beside: pane.id };
    const shell = await shells.send(place, (key) => call("pane.new", { ...place, key }));
    location.assign(link(shell.id));
  };
  return (
    <Screen
      title={pane.first_prompt ?? nameOf(pane)}
      subtitle={
        <>
          <span class={`state ${tone}`}>{capital(words)}</span>
          {weightOf(pane)} · {pane.first_prompt && `${nameOf(pane)} · `}
          {placeOf(pane)}
        </>
      }
      tools={
        canAct.value && (
          <>
            <SleepButton pane={pane} run={run} />
            <button class="round" aria-label="Close this pane" onClick={close}>
              <Icon name="close" />
            </button>
          </>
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
        {canAct.value && (
          <button class="plain" onClick={() => run(openShell)}>
            + Shell
          </button>
        )}
      </nav>
      {tab === "chat" && pane.usage && <UsageLine usage={pane.usage} />}
      <Complaint about={failure} />
      {pane.task && <StartWarnings task={pane.task} />}
      {tab === "chat" && <ChatView pane={pane} />}
      {tab === "terminal" && <TerminalView pane={pane} />}
      {tab === "diff" && <ReviewView pane={pane.id} />}
      {tab === "task" && <TaskPanel name={pane.task ?? ""} />}
      <div class="dock">
        {session.value?.device.read_only && <small>This device is read-only.</small>}
        {tab !== "terminal" && <Decisions pane={pane} />}
        <Revival key={pane.process} pane={pane} isInTerminal={tab === "terminal"} />
        {tab === "chat" && canAct.value && agent && <Composer pane={pane} />}
      </div>
    </Screen>
  );
}
