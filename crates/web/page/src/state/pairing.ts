// Beginning and ending this device's pairing. What it had not sent becomes drafts, so that nothing
// is lost and nothing is sent unasked after the next pairing.
import { batch, effect, untracked } from "@preact/signals";
import { formerToken, request, requestAs, retire, token } from "../net/api";
import type { Farewell, Pair, Paired } from "../protocol";
import { allDrafts, backToDraft } from "./drafts";
import { giveBack, outbox } from "./outbox";
import { link, offeredCode } from "./route";
import { ignore } from "./world";

effect(() => {
  if (token.value === null) untracked(emptyOutbox);
});

/** A device that is paired sends its token, and so stays the same device. */
export async function pair(code: string): Promise<void> {
  const [old, body] = [token.peek(), { code, name: deviceName() } satisfies Pair];
  const paired = await requestAs<Paired>(old, "POST", "pair", body);
  // It may have been revoked while the page was closed.
  if (old !== null && old !== paired.token) {
    emptyOutbox();
    await askFarewell(old).catch(ignore);
  }
  batch(() => {
    token.value = paired.token;
    formerToken.value = offeredCode.value = null;
  });
}

export async function unpair(): Promise<void> {
  const own = token.peek();
  await request("DELETE", "session");
  retire(own);
  location.replace(link());
}

/** Asks why the pairing has ended, and takes over the prompts that the server took back. */
export async function askFarewell(former: string): Promise<Farewell> {
  const farewell = await requestAs<Farewell>(former, "POST", "farewell");
  for (const { pane, text, attachments, problem } of farewell.prompts.toReversed()) {
    if (!problem) backToDraft(pane, text, attachments);
  }
  // The browser may be somebody else's, and there is nothing to lose.
  const isDone = farewell.unpaired_itself && token.peek() === null && allDrafts().length === 0;
  if (isDone) localStorage.clear();
  return farewell;
}

/** Leaves nothing of the user's in this browser. */
export function forgetEverything(): void {
  localStorage.clear();
  location.reload();
}

function emptyOutbox(): void {
  for (const letter of outbox.value.toReversed()) giveBack(letter);
}

function deviceName(): string {
  const first = (names: string[]) => names.find((name) => navigator.userAgent.includes(name));
  const system = first(["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]);
  return `${first(["Firefox", "Edg", "Chrome", "Safari"])?.replace("Edg", "Edge") ?? "A browser"} on ${system ?? "a device"}`;
}
