// Shows and withdraws notifications. A browser punishes a push after which nothing is to be seen:
// Chromium shows words of its own, and Firefox and Safari soon end the subscription.
import type { Push } from "../protocol";

declare const self: ServiceWorkerGlobalScope;

/** The tag of the one quiet notification that stands in for a withdrawn one. */
const STAND_IN = "withdrawn";

export async function receive(push: Push): Promise<void> {
  const over = new Set([STAND_IN, ...push.withdrawn, ...(push.read ? [push.id] : [])]);
  const shown = await self.registration.getNotifications().catch(() => []);
  const pages = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  const hasOtherSign =
    shown.some(({ tag }) => !over.has(tag)) || pages.some((it) => it.visibilityState === "visible");
  // One that is delivered again has the same tag, and takes its own place.
  const tag = push.read ? STAND_IN : push.id;
  if (!push.read || !hasOtherSign) {
    over.delete(tag);
    const options = { body: push.body, tag, silent: push.read || null, data: placeOf(push) };
    await self.registration.showNotification(push.title, { ...options, icon: "/icon.png" });
  }
  for (const it of shown) if (over.has(it.tag)) it.close();
  for (const page of pages) page.postMessage(push.id);
}

export async function open(notification: Notification): Promise<void> {
  notification.close();
  const url = notification.data as string;
  const [page] = await self.clients.matchAll({ type: "window" });
  await (page ? page.focus().then((it) => it.navigate(url)) : self.clients.openWindow(url));
}

function placeOf({ id, pane }: Push): string {
  return `/#/${pane ?? (id === "test" ? "settings" : `message/${id}`)}`;
}
