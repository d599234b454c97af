import { useSignalEffect } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { token } from "../net/api";
import { limitOrphans } from "../state/drafts";
import { sendAgain } from "../state/outbox";
import { permission, reconcile, withdrawRead } from "../state/push";
import { offeredCode, route } from "../state/route";
import { needsYou } from "../state/status";
import {
  connection,
  follow,
  ignore,
  isDown,
  latestNews,
  panes,
  session,
  unread,
  unreadAsOf,
} from "../state/world";
import { AgentList } from "./agent-list";
import { Message } from "./messages";
import { NewAgent } from "./new-agent";
import { Pairing } from "./pairing";
import { Pane } from "./pane";
import { PastConversations } from "./past";
import { PastChat } from "./past-chat";
import { Search } from "./search";
import { Settings } from "./settings";
import { AllTasks } from "./task/all";
import { ClosedTask } from "./task/closed";
import { Usage } from "./usage";

export function App(): JSX.Element {
  return token.value === null || offeredCode.value !== null ? (
    <Pairing />
  ) : (
    <Paired key={token.value} />
  );
}

function Paired(): JSX.Element {
  useEffect(follow, []);
  useSignalEffect(() => {
    if (connection.value > 0) sendAgain();
  });
  useSignalEffect(() => {
    const count = panes.value?.filter(needsYou).length;
    document.title = count ? `(${count}) Rekindle` : "Rekindle";
  });
  useEffect(() => {
    if (panes.value) limitOrphans(panes.value);
  }, [panes.value?.length]);
  // Each connection brings a new session, so this also runs whenever the page comes into sight.
  useEffect(() => {
    if (session.value) reconcile(session.value).catch(ignore);
  }, [session.value, permission.value]);
  useSignalEffect(() => {
    const ids = unread.value.map((it) => it.id);
    withdrawRead(ids, unreadAsOf.value).catch(ignore);
  });
  return (
    <div class={route.value.length > 0 ? "app is-deep" : "app"}>
      <p class="outage" role="status">
        {isDown.value && "Reconnecting…"}
      </p>
      <AgentList />
      <main>
        <Routed key={route.value[0]} />
      </main>
      <p class="unseen" role="status">
        {latestNews.value?.title}
      </p>
    </div>
  );
}

function Routed(): JSX.Element {
  const [first, second, third] = route.value;
  switch (first) {
    case undefined:
      return <p class="nothing">Choose an agent.</p>;
    case "new":
      return <NewAgent />;
    case "past":
      return second ? <PastChat key={second} id={second} at={third} /> : <PastConversations />;
    case "search":
      return second ? <PastChat key={second} id={second} at={third} isHit /> : <Search />;
    case "settings":
      return <Settings />;
    case "message":
      return <Message id={second ?? ""} />;
    case "task":
      return <ClosedTask key={second} name={second ?? ""} tab={third} />;
    case "tasks":
      return <AllTasks />;
    case "usage":
      return <Usage />;
    default:
      return <Pane id={first} tab={second} />;
  }
}
