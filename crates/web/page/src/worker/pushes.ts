// Shows and withdraws notifications. A browser punishes a push after which nothing is to be seen:
// Chromium shows words of its own, and Firefox and Safari soon end the subscription.
import type { Push } from "../protocol";

declare const self: ServiceWorkerGlobalScope;

/** What a page tells the worker: the ids that were unread at that time. */
export interface Unread {
  ids: string[];
  time: number;
}

/** What a notification carries. One that an earlier version showed has neither. */
interface Data {
  url?: string;
  time?: number;
}

/** The tag of the one quiet notification that stands in for a withdrawn one. */
const STAND_IN = "withdrawn";

let lastJob: Promise<unknown> = Promise.resolve();

/** Chromium loses track of a notification if it is asked for all of them while it shows that one. */
export function inTurn(job: () => Promise<void>): Promise<unknown> {
  lastJob = lastJob.then(job, job);
  return lastJob;
}

export async function receive(push: Push): Promise<void> {
  const over = new Set([STAND_IN, ...push.withdrawn, ...(push.read ? [push.id] : [])]);
  const shown = await self.registration.getNotifications().catch(() => []);
  const windows = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  const hasOtherSign = shown.some(({ tag }) => !over.has(tag)) || windows.some(isPageInSight);
  if (!push.read || !hasOtherSign) {
    // One that is delivered again has the same tag, and takes its own place.
    const tag = push.read ? STAND_IN : push.id;
    over.delete(tag);
    await self.registration.showNotification(push.title, {
      body: push.body,
      tag,
      icon: "/icon.png",
      silent: push.read || null,
      data: { url: placeOf(push), time: Date.now() } satisfies Data,
    });
  }
  for (const it of shown) if (over.has(it.tag)) it.close();
  for (const window of windows) window.postMessage(push.id);
}

/** One that came after the page had asked may be unread as well. */
export async function keepOnly(unread: Unread): Promise<void> {
  for (const it of await self.registration.getNotifications()) {
    const { time = 0 } = it.data as Data;
    if (time < unread.time && !unread.ids.includes(it.tag)) it.close();
  }
}

export async function open(notification: Notification): Promise<void> {
  notification.close();
  const { url = "/" } = notification.data as Data;
  const [page] = await self.clients.matchAll({ type: "window" });
  await (page ? page.focus().then((it) => it.navigate(url)) : self.clients.openWindow(url));
}

function isPageInSight({ url, visibilityState }: WindowClient): boolean {
  return visibilityState === "visible" && new URL(url).pathname === "/";
}

function placeOf({ id, pane }: Push): string {
  return `/#/${pane ?? (id === "test" ? "settings" : `message/${id}`)}`;
}
