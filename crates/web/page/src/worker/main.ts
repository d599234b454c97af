// The service worker. It runs while the page is closed, too.
import type { Push } from "../protocol";
import { FILES, freshOrKept, keepFiles } from "./files";
import { open, receive } from "./pushes";

declare const self: ServiceWorkerGlobalScope;

self.addEventListener("install", (event) => {
  event.waitUntil(keepFiles());
  void self.skipWaiting();
});

self.addEventListener("fetch", (event) => {
  if (FILES.includes(new URL(event.request.url).pathname)) event.respondWith(freshOrKept(event));
});

self.addEventListener("push", (event) => event.waitUntil(receive(event.data?.json() as Push)));

self.addEventListener("notificationclick", (event) => event.waitUntil(open(event.notification)));
