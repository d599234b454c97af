// Notifications that have no pane to be shown with: those of `rekindle notify`, and of closed panes.
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { call } from "../net/api";
import type { Notification } from "../protocol";
import { onceAttended } from "../state/attention";
import { link, route } from "../state/route";
import { canAct, ignore, unread } from "../state/world";
import { type Fetched, useFetched } from "./hooks";
import { Age, Complaint, Screen } from "./parts";

/** Of a closed pane's notifications, so many are shown. */
const LATEST = 5;

export function Message({ id }: { id: string }): JSX.Element {
  const { value: all, failure } = useInbox(id);
  const message = all?.find((it) => it.id === id);
  return (
    <Screen title="Message">
      <div class="scrolls">
        <div class="form">
          <Complaint about={failure} />
          {message && <Card message={message} />}
          {all && !message && <p class="nothing">This message is no longer kept.</p>}
        </div>
      </div>
    </Screen>
  );
}

/** A notification's link names only its pane, which may have been closed since. */
export function MessagesOf({ pane }: { pane: string }): JSX.Element {
  const { value: all = [], failure } = useInbox(pane);
  const own = all.filter((it) => it.pane === pane).toSorted((a, b) => b.time - a.time);
  return (
    <>
      <Complaint about={failure} />
      {own.slice(0, LATEST).map((it) => (
        <Card key={it.id} message={it} />
      ))}
    </>
  );
}

function useInbox(subject: string): Fetched<Notification[]> {
  return useFetched((signal) => call("inbox.list", { all: true }, signal), [subject]);
}

function Card({ message }: { message: Notification }): JSX.Element {
  const { id, title, body, time, read } = message;
  const isUnread = canAct.value && !read;
  useEffect(
    () =>
      isUnread
        ? onceAttended(() => void call("inbox.read", { ids: [id] }).catch(ignore))
        : undefined,
    [id, isUnread],
  );
  return (
    <article class="card">
      <strong>{title}</strong>
      {body && <p class="wraps">{body}</p>}
      <small>
        <Age since={time} />
      </small>
    </article>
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
