// Asks the browser for Web Push, and tells the server where to send it.
import { request } from "../net/api";
import { refreshSession } from "./world";

/** Why this browser cannot have it, if it cannot. */
export function pushObstacle(): string | null {
  if (!isSecureContext) return "Web Push needs HTTPS.";
  if (!("PushManager" in window)) {
    return "This browser has no Web Push. On an iPhone, add this page to the Home Screen first.";
  }
  return null;
}

export async function subscribe(key: string): Promise<void> {
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("Notifications are blocked in this browser's settings for this site");
  }
  const push = await manager();
  // It may be for another key, from before Rekindle's files were removed.
  await (await push.getSubscription())?.unsubscribe();
  const subscription = await push.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  await request("PUT", "push", subscription);
  refreshSession();
}

export async function unsubscribe(): Promise<void> {
  await request("DELETE", "push");
  refreshSession();
  await (await (await manager()).getSubscription())?.unsubscribe();
}

/** A browser may replace its subscription at any time. */
export async function renew(): Promise<void> {
  const subscription = await (await manager()).getSubscription();
  if (subscription) await request("PUT", "push", subscription);
}

export async function installWorker(): Promise<void> {
  await navigator.serviceWorker.register("/worker.js");
}

async function manager(): Promise<PushManager> {
  await installWorker().catch(() => {
    throw new Error("Web Push needs a certificate that this browser trusts");
  });
  return (await navigator.serviceWorker.ready).pushManager;
}
