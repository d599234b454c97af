// Notifications that belong to no pane, such as those of `rekindle notify`.
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { call } from "../net/api";
import { onceAttended } from "../state/attention";
import { link, route } from "../state/route";
import { canAct, ignore, unread } from "../state/world";
import { useFetched } from "./hooks";
import { Age, Complaint, Screen } from "./parts";

export function Message({ id }: { id: string }): JSX.Element {
  const { value: all, failure } = useFetched(
    (signal) => call("inbox.list", { all: true }, signal),
    [id],
  );
  const message = all?.find((it) => it.id === id);
  const isUnread = canAct.value && message?.read === false;
  useEffect(
    () =>
      isUnread
        ? onceAttended(() => void call("inbox.read", { ids: [id] }).catch(ignore))
        : undefined,
    [id, isUnread],
  );
  return (
    <Screen title="Message" subtitle={message && <Age since={message.time} />}>
      <div class="scrolls">
        <div class="form">
          <Complaint about={failure} />
          {message && (
            <article class="card">
              <strong>{message.title}</strong>
              {message.body && <p class="wraps">{message.body}</p>}
            </article>
          )}
          {all && !message && <p class="nothing">This message is no longer kept.</p>}
        </div>
      </div>
    </Screen>
  );
}

/** Rows for the list, which has no pane to show these with. */
export function messageRows(): JSX.Element[] {
  return unread.value
    .filter((it) => it.pane === null)
    .map(({ id, title, body, time }) => (
      <li key={id}>
        <a
          class="row done"
          href={link("message", id)}
          aria-current={route.value[1] === id && "page"}
        >
          <span class="glyph" aria-hidden="true">
            ●
          </span>
          <span class="name">
            <b>{title}</b>
          </span>
          <Age since={time} />
          <span class="detail">{body}</span>
        </a>
      </li>
    ));
}
