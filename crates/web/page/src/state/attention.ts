// A page that is merely left open must not mark news as read, which would hold back its push.
const SIGNS = ["pointerdown", "keydown", "hashchange"];
const RECENT_MS = 1000;

// Opening the page is a sign too, and its panes come a moment later.
let lastSign = Infinity;
for (const sign of SIGNS) addEventListener(sign, () => (lastSign = Date.now()), true);

export function hasArrived(): void {
  lastSign = Math.min(lastSign, Date.now());
}

/** Runs `work` now if someone has just touched the page, or else when they next do. Returns what cancels that. */
export function onceAttended(work: () => void): () => void {
  const listening = new AbortController();
  if (Date.now() - lastSign < RECENT_MS) work();
  else for (const sign of SIGNS) addEventListener(sign, work, { signal: listening.signal });
  return () => listening.abort();
}
