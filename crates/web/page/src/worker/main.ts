// Shows pushes, and keeps the page's own files so that it opens while the server is away.
import type { Notification as Notice } from "../protocol";

declare const self: ServiceWorkerGlobalScope;

const CACHE = "page";
const FILES = ["/", "/app.js", "/app.css"];

self.addEventListener("install", (event) => {
  event.waitUntil(caches.open(CACHE).then((it) => it.addAll(FILES)));
  void self.skipWaiting();
});

self.addEventListener("fetch", (event) => {
  if (FILES.includes(new URL(event.request.url).pathname)) {
    event.respondWith(freshOrKept(event.request));
  }
});

self.addEventListener("push", (event) => {
  const { id, pane, title, body } = event.data?.json() as Notice;
  // One that is delivered again takes its own place.
  const options = { body, tag: id, icon: "/icon.png", data: `/#/${pane ?? ""}` };
  event.waitUntil(self.registration.showNotification(title, options));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data as string));
});

async function freshOrKept(request: Request): Promise<Response> {
  const cache = await caches.open(CACHE);
  const fresh = await fetch(request).catch(() => Response.error());
  if (!fresh.ok) return (await cache.match(request)) ?? fresh;
  await cache.put(request, fresh.clone());
  return fresh;
}

async function show(url: string): Promise<void> {
  const [open] = await self.clients.matchAll({ type: "window" });
  await (open ? open.focus().then((it) => it.navigate(url)) : self.clients.openWindow(url));
}
