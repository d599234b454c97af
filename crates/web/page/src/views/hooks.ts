import { useEffect, useState } from "preact/hooks";
import { Failure } from "../net/api";
import { connection } from "../state/world";

export interface Action {
  isBusy: boolean;
  failure: Failure | null;
  run: (work: () => Promise<unknown>) => void;
}

/** For what a button does. It is never tried again unasked, and an outage's error ends with the outage. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false, failure: null });
  useEffect(() => {
    setState((old) => (old.failure?.isLost ? { ...old, failure: null } : old));
  }, [connection.value]);
  const run = (work: () => Promise<unknown>) => {
    if (state.isBusy) return;
    setState({ isBusy: true, failure: null });
    work().then(
      () => setState({ isBusy: false, failure: null }),
      (thrown: unknown) => setState({ isBusy: false, failure: Failure.of(thrown) }),
    );
  };
  return { ...state, run };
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
  useEffect(() => {
    const wanted = new AbortController();
    fetch(wanted.signal).then(
      (value) => setFetched({ value }),
      (thrown: unknown) => {
        if (!wanted.signal.aborted) setFetched((old) => ({ ...old, failure: Failure.of(thrown) }));
      },
    );
    return () => wanted.abort();
  }, [connection.value, ...inputs]);
  return fetched;
}
