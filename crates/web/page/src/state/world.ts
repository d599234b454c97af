// The server's state. Each connection begins with all of it, so nothing can be missed.
import { batch, computed, signal } from "@preact/signals";
import { abandonRequests, call, type Failure, request } from "../net/api";
import { Socket } from "../net/socket";
import type { Event, Notification, PaneView, Session, TaskView } from "../protocol";
import { hasArrived } from "./attention";
import { byUrgency } from "./status";

export const session = signal<Session | null>(null);
export const canAct = computed(() => session.value?.device.read_only === false);

/** `null` until they are first known. */
export const panes = signal<PaneView[] | null>(null);
export const tasks = signal<TaskView[]>([]);
/** Most urgent first. */
export const unread = signal<Notification[]>([]);
/** When the server was asked for those, by this device's clock. */
export const unreadAsOf = signal(0);
export const latestNews = signal<Notification | null>(null);

export const isDown = signal(false);
/** It grows with each connection. */
export const connection = signal(0);

/** When the page comes into sight, connecting may take this long before the page says so. */
const GRACE_MS = 1500;

const OPEN_OR_CLOSE = ["pane.created", "pane.closed"];

let inboxRequests = 0;
let sessionRequests = 0;
let taskRequests = 0;

/** Returns what stops it. */
export function follow(): () => void {
  let slow: ReturnType<typeof setTimeout> | undefined;
  const awaitConnection = () => {
    clearTimeout(slow);
    if (!document.hidden) slow = setTimeout(() => (isDown.value = true), GRACE_MS);
  };
  awaitConnection();
  addEventListener("visibilitychange", awaitConnection);
  const socket = new Socket("events", {
    onMessage(message) {
      clearTimeout(slow);
      if (message.type === "panes") connected(message.panes);
      if (message.type === "event") happened(message.event);
      if (message.type === "session_changed") void refreshSession();
    },
    onDown: () => (isDown.value = !document.hidden),
  });
  return () => {
    clearTimeout(slow);
    removeEventListener("visibilitychange", awaitConnection);
    socket.close();
    panes.value = session.value = latestNews.value = null;
  };
}

/** An outage's error ends with the outage. `sentOn` is the connection that the request began on. */
export function unlessOver(failure: Failure | undefined, sentOn: number): Failure | undefined {
  return failure?.isLost && sentOn !== connection.value ? undefined : failure;
}

export async function refreshSession(): Promise<void> {
  const turn = ++sessionRequests;
  const fresh = await request<Session>("GET", "session").catch(ignore);
  if (fresh && turn === sessionRequests) session.value = fresh;
}

function connected(all: PaneView[]): void {
  hasArrived();
  abandonRequests();
  batch(() => {
    panes.value = all.toSorted(byUrgency);
    isDown.value = false;
    connection.value++;
  });
  void refreshSession();
  refreshTasks();
  refreshInbox();
}

function happened({ type, state, notification }: Event): void {
  if (state) {
    const others = (panes.value ?? []).filter((it) => it.id !== state.id);
    panes.value = (type === "pane.closed" ? others : [...others, state]).toSorted(byUrgency);
  }
  if (notification) latestNews.value = notification;
  if (notification || type === "inbox.updated") refreshInbox();
  if (type === "tasks.updated" || (OPEN_OR_CLOSE.includes(type) && state?.task)) refreshTasks();
}

function refreshInbox(): void {
  const [request, asked] = [++inboxRequests, Date.now()];
  call("inbox.list", {}).then((all) => {
    if (request === inboxRequests) batch(() => ([unread.value, unreadAsOf.value] = [all, asked]));
  }, ignore);
}

function refreshTasks(): void {
  const request = ++taskRequests;
  call("task.list", { hosts: true, cached: true }).then((all) => {
    if (request === taskRequests) tasks.value = all;
  }, ignore);
}

/** For what the next connection does again. */
export function ignore(): undefined {
  return;
}
