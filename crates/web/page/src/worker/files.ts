// Keeps the page's own files, so that it opens while the server is away.
export const FILES = ["/", "/app.js", "/app.css"];

const CACHE = "page";
/** A request whose packets are dropped does not fail for minutes. */
const PATIENCE_MS = 2000;
/** Such requests would use up the few connections that a browser allows a site. */
const LONGEST_MS = 30_000;

/** The page itself came from the cache, so its other files need not wait for the server either. */
let isAway = false;

export async function keepFiles(): Promise<void> {
  await (await caches.open(CACHE)).addAll(FILES);
}

/** A file that comes too late is still kept for the next time. */
export async function freshOrKept(event: FetchEvent): Promise<Response> {
  const path = new URL(event.request.url).pathname;
  const cache = await caches.open(CACHE);
  const kept = await cache.match(path);
  if (!kept) return fetch(event.request);
  const fresh = renew(cache, path).catch(() => null);
  event.waitUntil(fresh);
  if (path !== "/" && isAway) return kept;
  const late = new Promise<null>((resolve) => setTimeout(resolve, PATIENCE_MS, null));
  const inTime = await Promise.race([fresh, late]);
  if (path === "/") isAway = !inTime;
  return inTime ?? kept;
}

/** It returns only once the whole file is there. */
async function renew(cache: Cache, path: string): Promise<Response | null> {
  const response = await fetch(path, { signal: AbortSignal.timeout(LONGEST_MS) });
  if (!response.ok) return null;
  await cache.put(path, response.clone());
  return response;
}
