const LONGEST_MS = 8000;

/** Waits longer after each failure, but not once the phone wakes or its network returns. */
export function pause(failures: number): Promise<void> {
  return new Promise((resolve) => {
    const listening = new AbortController();
    const end = () => {
      listening.abort();
      clearTimeout(timer);
      resolve();
    };
    const timer = setTimeout(end, Math.min(250 * 2 ** failures, LONGEST_MS));
    for (const event of ["online", "visibilitychange"]) {
      addEventListener(event, end, { signal: listening.signal });
    }
  });
}
