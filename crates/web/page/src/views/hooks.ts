import { useEffect, useState } from "preact/hooks";
import { Failure } from "../net/api";
import { connection, unlessOver } from "../state/world";

export interface Action {
  isBusy: boolean;
  failure: Failure | undefined;
  run: (work: () => Promise<unknown>) => void;
}

/** For what a button does. It is never tried again unasked, and an outage's error ends with the outage. */
export function useAction(): Action {
  const [isBusy, setIsBusy] = useState(false);
  const [failed, setFailed] = useState<{ failure: Failure; sentOn: number }>();
  const run = (work: () => Promise<unknown>) => {
    if (isBusy) return;
    const sentOn = connection.peek();
    setIsBusy(true);
    setFailed(undefined);
    void work()
      .catch((thrown: unknown) => setFailed({ failure: Failure.of(thrown), sentOn }))
      .finally(() => setIsBusy(false));
  };
  return { isBusy, failure: failed && unlessOver(failed.failure, failed.sentOn), run };
}

export interface Fetched<T> {
  value?: T;
  failure?: Failure;
}

/** Fetches again when one of `inputs` changes, and after an outage. */
export function useFetched<T>(
  fetch: (signal: AbortSignal) => Promise<T>,
  inputs: unknown[],
): Fetched<T> {
  const [fetched, setFetched] = useState<Fetched<T>>({});
  useUntilLeft(
    (signal) =>
      fetch(signal).then(
        (value) => setFetched({ value }),
        (thrown: unknown) => {
          if (!signal.aborted) setFetched((old) => ({ ...old, failure: Failure.of(thrown) }));
        },
      ),
    [connection.value, ...inputs],
  );
  return fetched;
}

/** The signal ends the work when the view is left, and before it starts anew for other `inputs`. */
export function useUntilLeft(
  work: (signal: AbortSignal) => Promise<void>,
  inputs: unknown[],
): void {
  useEffect(() => {
    const wanted = new AbortController();
    void work(wanted.signal);
    return () => wanted.abort();
  }, inputs);
}
