// Beginning and ending this device's pairing. What it had not sent is set aside, so that nothing
// is lost and nothing is sent unasked after the next pairing.
import { batch, effect, untracked } from "@preact/signals";
import { formerToken, request, requestAs, retire, token } from "../net/api";
import type { Farewell, Pair, Paired } from "../protocol";
import { allDrafts, backToDraft } from "./drafts";
import { forgetKept } from "./kept";
import { discard, outbox, setAside } from "./outbox";
import { link, offeredCode } from "./route";
import { ignore } from "./world";

/** It holds the former token whose prompts have been taken over, since they may be told again. */
const TAKEN_OVER = "taken-over";

effect(() => {
  if (token.value === null) untracked(endPairing);
});

/** A device that is paired sends its token, and so stays the same device. */
export async function pair(code: string): Promise<void> {
  const [old, body] = [token.peek(), { code, name: deviceName() } satisfies Pair];
  const paired = await requestAs<Paired>(old, "POST", "pair", body);
  // It may have been revoked while the page was closed.
  const former = old ?? formerToken.peek();
  if (former !== null && former !== paired.token) {
    endPairing();
    await askFarewell(former).catch(ignore);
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
  if (localStorage.getItem(TAKEN_OVER) !== former) {
    for (const { pane, key = "", text, attachments, problem } of farewell.prompts.toReversed()) {
      if (!problem) backToDraft(pane, text, attachments);
      discard({ key });
    }
    localStorage.setItem(TAKEN_OVER, former);
  }
  if (farewell.prompts.length > 0) await requestAs(former, "DELETE", "farewell").catch(ignore);
  // The browser may be somebody else's, and there is nothing to lose.
  const isEmpty = allDrafts().length === 0 && outbox.peek().length === 0;
  if (farewell.unpaired_itself && token.peek() === null && isEmpty) localStorage.clear();
  return farewell;
}

/** Leaves nothing of the user's in this browser. */
export function forgetEverything(): void {
  localStorage.clear();
  location.reload();
}

function endPairing(): void {
  for (const letter of outbox.value.toReversed()) setAside(letter);
  // A form's flags may hold a secret, and the browser may now be somebody else's.
  forgetKept();
}

function deviceName(): string {
  const first = (names: string[]) => names.find((name) => navigator.userAgent.includes(name));
  const system = first(["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]);
  return `${first(["Firefox", "Edg", "Chrome", "Safari"])?.replace("Edg", "Edge") ?? "A browser"} on ${system ?? "a device"}`;
}
