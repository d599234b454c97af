// Asks the browser for Web Push, and keeps what the server believes of it true.
import { signal } from "@preact/signals";
import { Failure, request } from "../net/api";
import type { Lapse, Session } from "../protocol";
import { refreshSession } from "./world";

/** A browser that cannot reach its push service may keep trying for minutes, without a word. */
const SUBSCRIBE_SECONDS = 10;
const ARRIVAL_SECONDS = 15;

const BLOCKED = "notifications are blocked in this browser's settings for this site";

const hasPush = () => "PushManager" in window && "Notification" in window;
const currentPermission = () => (hasPush() ? Notification.permission : "default");

export const permission = signal(currentPermission());

/** Not every browser tells of a change, but its settings are changed while the page is out of sight. */
export function watchPermission(): void {
  const look = () => (permission.value = currentPermission());
  for (const event of ["visibilitychange", "focus"]) addEventListener(event, look);
  if (!hasPush()) return;
  navigator.permissions.query({ name: "notifications" }).then((it) => (it.onchange = look), look);
}

/** Why this browser cannot have it, if it cannot. */
export function pushObstacle(): string | null {
  if (!isSecureContext) return "Web Push needs HTTPS.";
  if (!hasPush()) {
    return "This browser has no Web Push. On an iPhone, add this page to the Home Screen first.";
  }
  return null;
}

export async function askPermission(): Promise<void> {
  permission.value = await Notification.requestPermission();
  if (permission.value === "denied") throw failure(BLOCKED, "allow them there, and try again");
  if (permission.value === "default") {
    throw failure("the browser's question was closed with no answer", "try again, and allow them");
  }
}

export async function subscribe(key: string): Promise<void> {
  await tellServer(await newSubscription(key));
  await refreshSession();
}

export async function unsubscribe(): Promise<void> {
  await request("DELETE", "push");
  await refreshSession();
  await (await (await registration()).pushManager.getSubscription())?.unsubscribe();
}

/** Returns once the worker has shown a push that the server sent through the push service. */
export async function testPush(): Promise<void> {
  const listening = new AbortController();
  const shown = new Promise<void>((resolve) => {
    const hear = ({ data }: MessageEvent) => data === "test" && resolve();
    navigator.serviceWorker.addEventListener("message", hear, { signal: listening.signal });
  });
  const late = failure(
    `the push service took the test, but this device has not shown it within ${ARRIVAL_SECONDS} s`,
    "look whether the system lets this browser show notifications, and whether it saves power",
  );
  try {
    await request("POST", "push/test").finally(refreshSession);
    await within(ARRIVAL_SECONDS, shown, late);
  } finally {
    listening.abort();
  }
}

/** A browser may replace or end its subscription at any time, and tells nobody. */
export async function reconcile({ device, push_key }: Session): Promise<void> {
  if (!device.push || !hasPush()) return;
  if (Notification.permission === "denied") return lapse(BLOCKED);
  if (Notification.permission === "default")
    return lapse("the browser has withdrawn its permission");
  const subscription =
    (await (await registration()).pushManager.getSubscription()) ??
    (await newSubscription(push_key).catch(() => null));
  if (!subscription) return lapse("the browser has ended the subscription");
  // Sent again, the old one would be back on even if the push service has just refused it.
  if (subscription.endpoint !== localStorage.getItem("push-endpoint"))
    await tellServer(subscription);
}

/** Has the worker take off the screen whatever was not unread at that time. */
export async function withdrawRead(ids: string[], time: number): Promise<void> {
  if (permission.peek() !== "granted") return;
  (await navigator.serviceWorker.ready).active?.postMessage({ ids, time });
}

export async function installWorker(): Promise<void> {
  await navigator.serviceWorker.register("/worker.js");
}

async function tellServer(subscription: PushSubscription): Promise<void> {
  await request("PUT", "push", subscription);
  localStorage.setItem("push-endpoint", subscription.endpoint);
}

async function lapse(problem: string): Promise<void> {
  await request("DELETE", "push", { problem } satisfies Lapse);
}

async function newSubscription(key: string): Promise<PushSubscription> {
  const hint = "this device needs the internet, and a browser whose push service is turned on";
  const { pushManager } = await registration();
  const subscribing = async () => {
    // It may be for another key, or one that the push service has ended.
    await (await pushManager.getSubscription())?.unsubscribe();
    return pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  };
  const refused = (thrown: unknown) => {
    throw failure(`this browser could not subscribe (${Failure.of(thrown).message})`, hint);
  };
  const silent = `this browser's push service did not answer within ${SUBSCRIBE_SECONDS} s`;
  return within(SUBSCRIBE_SECONDS, subscribing().catch(refused), failure(silent, hint));
}

async function registration(): Promise<ServiceWorkerRegistration> {
  const ready = installWorker().then(
    () => navigator.serviceWorker.ready,
    (thrown: unknown) => {
      const isUntrusted = thrown instanceof Error && thrown.name === "SecurityError";
      throw isUntrusted
        ? failure("Web Push needs a certificate that this browser trusts", "use ntfy or a webhook")
        : failure(`the page's worker did not start (${Failure.of(thrown).message})`, "try again");
    },
  );
  return within(SUBSCRIBE_SECONDS, ready, failure("the page's worker did not start", "try again"));
}

function within<T>(seconds: number, work: Promise<T>, late: Failure): Promise<T> {
  const timeout = new Promise<never>((_, reject) => setTimeout(reject, seconds * 1000, late));
  return Promise.race([work, timeout]);
}

function failure(message: string, hint: string): Failure {
  return new Failure({ code: "failed", message, hint });
}
