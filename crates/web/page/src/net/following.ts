import type { Signal } from "@preact/signals";
import { Failure } from "./api";
import { pause } from "./pause";

/** How long a request waits for a change. It is shorter than any proxy's patience. */
export const WAIT_MS = 25_000;

/** Repeats a request that waits for a change. `shown` has its last failure, unless that is an outage. */
export async function keepAsking(
  signal: AbortSignal,
  shown: Signal<Failure | null> | null,
  ask: () => Promise<void>,
): Promise<void> {
  for (let failures = 0; !signal.aborted;) {
    try {
      await ask();
      if (shown) shown.value = null;
      failures = 0;
    } catch (thrown) {
      const failure = Failure.of(thrown);
      if (failure.code === "timeout") continue;
      if (shown && !failure.isLost) shown.value = failure;
      await pause(failures++);
    }
  }
}
