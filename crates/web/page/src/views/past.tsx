import type { JSX } from "preact";
import { call } from "../net/api";
import type { ConversationView } from "../protocol";
import { Kept } from "../state/kept";
import { link } from "../state/route";
import { baseName } from "../state/status";
import { useFetched } from "./hooks";
import { Age, Complaint, Screen } from "./parts";

const search = new Kept("past", { query: "" });

export function PastConversations(): JSX.Element {
  const { query } = search.value;
  const found = useFetched(
    (signal) => call("conversation.list", { query, limit: 100, hosts: true }, signal),
    [query],
  );
  return (
    <Screen title="Past conversations" subtitle="Choose one to read it">
      <div class="form">
        <input
          type="search"
          aria-label="Search"
          placeholder="Title, first prompt or directory"
          value={query}
          onInput={(event) => search.change({ query: event.currentTarget.value })}
        />
        <Complaint about={found.failure} />
      </div>
      <div class="scrolls">
        {found.value?.length === 0 && <p class="nothing">None was found.</p>}
        <ul class="rows">
          {found.value?.map((it) => (
            <li key={it.id}>
              <a class="row quiet" href={it.pane ? link(it.pane) : link("past", it.id)}>
                <span class="name">
                  <b>{titleOf(it)}</b>
                </span>
                <Age since={it.time} />
                <span class="detail">
                  {[originOf(it), it.pane && "open", it.title && it.prompt]
                    .filter(Boolean)
                    .join(" · ")}
                </span>
              </a>
            </li>
          ))}
        </ul>
      </div>
    </Screen>
  );
}

export function titleOf({ title, prompt, agent }: ConversationView): string {
  return title ?? prompt ?? agent;
}

/** Its agent, and where it took place. */
export function originOf({ agent, directory, reopens_in }: ConversationView): string {
  const path = reopens_in ?? directory ?? "";
  const host = /^([^/]+):\//.exec(path)?.[1];
  return [agent, host, baseName(path), reopens_in && "removed task"].filter(Boolean).join(" · ");
}
