import { signal } from "@preact/signals";

/** A phone may drop the page at any time, so drafts are stored too. */
const drafts = signal<Record<string, string>>({});

export function draftOf(pane: string): string {
  return drafts.value[pane] ?? localStorage.getItem(`draft.${pane}`) ?? "";
}

/** Each with its pane. */
export function allDrafts(): [string, string][] {
  const stored = Object.keys(localStorage).flatMap((name) => /^draft\.(.*)/.exec(name)?.[1] ?? []);
  const panes = new Set([...Object.keys(drafts.value), ...stored]);
  return [...panes].sort().flatMap((pane) => (draftOf(pane) ? [[pane, draftOf(pane)]] : []));
}

export function setDraft(pane: string, text: string): void {
  drafts.value = { ...drafts.value, [pane]: text };
  if (text) localStorage.setItem(`draft.${pane}`, text);
  else localStorage.removeItem(`draft.${pane}`);
}

export function backToDraft(pane: string, text: string): void {
  setDraft(pane, [text, draftOf(pane)].filter(Boolean).join("\n"));
}
