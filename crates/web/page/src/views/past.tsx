import type { JSX } from "preact";
import { call } from "../net/api";
import type { ConversationView } from "../protocol";
import { Kept } from "../state/kept";
import { Once } from "../state/once";
import { link } from "../state/route";
import { baseName } from "../state/status";
import { canAct, session } from "../state/world";
import { useAction, useFetched } from "./hooks";
import { Age, Complaint, Screen } from "./parts";

const search = new Kept("past", { query: "" });
const reopenings = new Once("past");

export function PastConversations(): JSX.Element {
  const { query } = search.value;
  const found = useFetched(
    (signal) => call("conversation.list", { query, limit: 100 }, signal),
    [query],
  );
  const { run, isBusy, failure } = useAction();
  const open = async ({ id, pane }: ConversationView) => {
    const cwd = session.value?.home ?? "/";
    const reopen = (key: string) => call("pane.new", { conversation: id, cwd, key });
    location.assign(link(pane ?? (await reopenings.send(id, reopen)).id));
  };
  return (
    <Screen title="Past conversations" subtitle={canAct.value && "Choose one to resume it"}>
      <div class="form">
        <input
          type="search"
          aria-label="Search"
          placeholder="Title, first prompt or directory"
          value={query}
          onInput={(event) => search.change({ query: event.currentTarget.value })}
        />
        <Complaint about={failure ?? found.failure} />
      </div>
      <div class="scrolls">
        {found.value?.length === 0 && <p class="nothing">None was found.</p>}
        <ul class="rows">
          {found.value?.map((it) => (
            <li key={it.id}>
              <button
                class="row quiet"
                disabled={!canAct.value && !it.pane}
                aria-disabled={isBusy}
                onClick={() => run(() => open(it))}
              >
                <span class="name">
                  <b>{it.title ?? it.prompt ?? it.agent}</b>
                </span>
                <Age since={it.time} />
                <span class="detail">
                  {[
                    it.agent,
                    baseName(it.directory ?? ""),
                    it.pane && "open",
                    it.title && it.prompt,
                  ]
                    .filter(Boolean)
                    .join(" · ")}
                </span>
              </button>
            </li>
          ))}
        </ul>
      </div>
    </Screen>
  );
}
