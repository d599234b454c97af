// A pane's sleep, and the memory that it would free.
import type { JSX } from "preact";
import { call } from "../net/api";
import type { PaneView } from "../protocol";
import { amount } from "../state/words";
import { Icon } from "./parts";

/** Less than this is too little to matter. */
const LEAST_MEMORY = 32 * 2 ** 20;

/** To follow its status, which says "asleep" itself only while the pane has no news. */
export function weightOf({ asleep, memory, status }: PaneView): string {
  if (asleep) return status.words === "asleep" ? "" : " · asleep";
  return memory && memory >= LEAST_MEMORY ? ` · ${amount(memory)}` : "";
}

interface Props {
  pane: PaneView;
  run: (action: () => Promise<unknown>) => void;
}

export function SleepButton({ pane, run }: Props): JSX.Element | null {
  if (!pane.asleep && !pane.could_sleep) return null;
  return (
    <button
      class="round"
      aria-label={pane.asleep ? "Wake this agent" : "Put this agent to sleep"}
      onClick={() => run(() => call(pane.asleep ? "pane.wake" : "pane.sleep", { pane: pane.id }))}
    >
      <Icon name={pane.asleep ? "sun" : "moon"} />
    </button>
  );
}
