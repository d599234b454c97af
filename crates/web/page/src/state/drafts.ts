import { signal } from "@preact/signals";

/** A phone may drop the page at any time, so drafts are stored too. */
const drafts = signal<Record<string, string>>({});

export function draftOf(pane: string): string {
  return drafts.value[pane] ?? localStorage.getItem(`draft.${pane}`) ?? "";
}

export function setDraft(pane: string, text: string): void {
  drafts.value = { ...drafts.value, [pane]: text };
  if (text) localStorage.setItem(`draft.${pane}`, text);
  else localStorage.removeItem(`draft.${pane}`);
}

export function backToDraft(pane: string, text: string): void {
  setDraft(pane, [text, draftOf(pane)].filter(Boolean).join("\n"));
}
