import { useState } from "preact/hooks";
import { call, Failure } from "../../net/api";
import { pause } from "../../net/pause";
import type { DecisionRequest, DecisionView, PaneView } from "../../protocol";
import { useFetched } from "../hooks";

export type Whole = DecisionView & { request: DecisionRequest };

interface Reading {
  /** It stays while a later revision is fetched. */
  whole: Whole | undefined;
  isLatest: boolean;
  failure: Failure | undefined;
  retry: () => void;
}

/** Events carry only a line about a request, so all of it is fetched, and again when it changes. */
export function useWhole({ id: pane, process }: PaneView, { id, revision }: DecisionView): Reading {
  const [tries, setTries] = useState(0);
  const { value, failure } = useFetched(
    async (signal) => {
      // Another revision means that an event is on its way, or that the request will change back.
      for (let misses = 0; ; misses++) {
        const { decisions } = await call("pane.show", { pane }, signal);
        const whole = wholeOf(decisions.find((it) => it.id === id));
        if (whole.revision === revision) return whole;
        await pause(misses);
      }
    },
    [revision, process, tries],
  );
  const isLatest = value?.revision === revision;
  const retry = () => setTries(tries + 1);
  return { whole: value, isLatest, failure: isLatest ? undefined : failure, retry };
}

function wholeOf(decision: DecisionView | undefined): Whole {
  if (decision?.request) return { ...decision, request: decision.request };
  throw new Failure({ code: "failed", message: "not all of this request is here", hint: "" });
}
