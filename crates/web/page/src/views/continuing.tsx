// Taking up an unfinished turn: now, or at its limit's reset.
import type { JSX } from "preact";
import { call } from "../net/api";
import type { PaneView } from "../protocol";
import { counted } from "../state/words";
import { canAct } from "../state/world";
import { useAction } from "./hooks";
import { Complaint } from "./parts";

export function Continuation({ pane }: { pane: PaneView }): JSX.Element {
  const { run, isBusy, failure } = useAction();
  const button = (words: string, isPrimary: boolean, act: () => Promise<unknown>) => (
    <button class={isPrimary ? "primary" : ""} aria-disabled={isBusy} onClick={() => run(act)}>
      {words}
    </button>
  );
  const now = () => call("pane.continue", { pane: pane.id });
  const { limited_until: reset, continues_at: planned } = pane;
  const waits = pane.queue.length > 0 && (pane.setback === "limited" || planned);
  return (
    <section class="card" aria-label="This pane waits">
      <p>
        {whyItStopped(pane)}
        {planned && ` It goes on at ${clock(planned)}.`}
        {waits && " Your prompts wait for that turn."}
      </p>
      <Complaint about={failure} />
      {canAct.value && pane.remedy?.kind === "continue" && (
        <div class="buttons">
          {reset && !planned && button("Continue then", true, () => plan(pane, reset))}
          {(reset ?? planned) ? button("Continue now", false, now) : button("Continue", true, now)}
          {planned && button("Cancel", false, () => plan(pane, null))}
        </div>
      )}
    </section>
  );
}

/** Each goes on at its reset or else now, and the server spreads them out. */
export function ContinueAll({ panes }: { panes: PaneView[] }): JSX.Element | null {
  const { run, isBusy, failure } = useAction();
  const limited = panes.filter(
    (it) => (it.setback === "limited" || it.setback === "reset") && !it.continues_at,
  );
  if (limited.length < 2 || !canAct.value) return null;
  const now = () => Math.floor(Date.now() / 1000);
  const planAll = () => Promise.all(limited.map((it) => plan(it, it.limited_until ?? now())));
  return (
    <section class="card" aria-label="Limited agents">
      <p>{counted(limited.length, "agent")} have met a limit.</p>
      <Complaint about={failure} />
      <button class="primary" aria-disabled={isBusy} onClick={() => run(planAll)}>
        Continue each once it can
      </button>
    </section>
  );
}

function plan(pane: PaneView, at: number | null): Promise<unknown> {
  return call("pane.continue_at", { pane: pane.id, at });
}

function whyItStopped({ setback, limited_until, message }: PaneView): string {
  const until = limited_until ? `, which resets at ${clock(limited_until)}` : "";
  switch (setback) {
    case "retrying":
      return `It is still in its turn: ${message ?? "retrying"}`;
    case "waiting":
      return `It has met a limit${until}. It tries again by itself.`;
    case "limited":
      return `It has met a limit${until}.`;
    case "reset":
      return "Its limit has reset.";
    case "failed":
      return "Its last turn has failed.";
    default:
      return "Its last turn was cut short.";
  }
}

/** In this device's time zone, with the day unless that is today. */
function clock(seconds: number): string {
  const time = new Date(seconds * 1000);
  const isToday = time.toDateString() === new Date().toDateString();
  const day = isToday ? {} : ({ month: "short", day: "numeric" } as const);
  return time.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
}
