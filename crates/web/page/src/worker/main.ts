// The service worker. It runs while the page is closed, too.
import type { Push } from "../protocol";
import { FILES, freshOrKept, keepFiles } from "./files";
import { inTurn, keepOnly, open, receive, type Unread } from "./pushes";

declare const self: ServiceWorkerGlobalScope;

self.addEventListener("install", (event) => {
  event.waitUntil(keepFiles());
  void self.skipWaiting();
});

self.addEventListener("fetch", (event) => {
  if (FILES.includes(new URL(event.request.url).pathname)) event.respondWith(freshOrKept(event));
});

self.addEventListener("push", (event) => {
  event.waitUntil(inTurn(() => receive(event.data?.json() as Push)));
});

self.addEventListener("message", (event) => {
  event.waitUntil(inTurn(() => keepOnly(event.data as Unread)));
});

self.addEventListener("notificationclick", (event) => event.waitUntil(open(event.notification)));
