import { signal } from "@preact/signals";
import { type Attached, dropUnnamed, keepBytes, newKey, refusalOf } from "./files";

/** So many drafts are kept for panes that have been closed. */
const MOST_ORPHANS = 20;

/** A phone may drop the page at any time, so drafts are stored too. */
const drafts = signal<Record<string, string>>({});

export function draftOf(pane: string): string {
  return drafts.value[pane] ?? localStorage.getItem(`draft.${pane}`) ?? "";
}

/** In the order in which their panes were opened. */
export function allDrafts(): { pane: string; text: string; files: Attached[] }[] {
  const paneOf = (name: string) => /^(?:draft|files)\.(.*)/.exec(name)?.[1] ?? [];
  const stored = Object.keys(localStorage).flatMap(paneOf);
  const panes = new Set([...Object.keys({ ...drafts.value, ...draftFiles.value }), ...stored]);
  const all = [...panes]
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .map((pane) => ({ pane, text: draftOf(pane), files: filesOf(pane) }));
  return all.filter(({ text, files }) => text || files.length > 0);
}

export function discardDraft(pane: string): void {
  setDraft(pane, "");
  setFiles(pane, []);
  dropUnnamed();
}

/** Of the drafts whose panes are closed, those of the oldest panes go. */
export function limitOrphans(open: { id: string }[]): void {
  const orphans = allDrafts().filter(({ pane }) => open.every(({ id }) => id !== pane));
  for (const { pane } of orphans.slice(0, -MOST_ORPHANS)) discardDraft(pane);
}

export function setDraft(pane: string, text: string): void {
  drafts.value = { ...drafts.value, [pane]: text };
  if (text) localStorage.setItem(`draft.${pane}`, text);
  else localStorage.removeItem(`draft.${pane}`);
}

export function backToDraft(pane: string, text: string, files: Attached[] = []): void {
  setDraft(pane, [text, draftOf(pane)].filter(Boolean).join("\n"));
  const others = filesOf(pane).filter(({ id }) => files.every((it) => it.id !== id));
  setFiles(pane, [...files, ...others]);
}

const draftFiles = signal<Record<string, Attached[]>>({});

export function filesOf(pane: string): Attached[] {
  const stored = () => JSON.parse(localStorage.getItem(`files.${pane}`) ?? "[]") as Attached[];
  return draftFiles.value[pane] ?? stored();
}

export function setFiles(pane: string, files: Attached[]): void {
  draftFiles.value = { ...draftFiles.value, [pane]: files };
  if (files.length > 0) localStorage.setItem(`files.${pane}`, JSON.stringify(files));
  else localStorage.removeItem(`files.${pane}`);
}

/** Adds those that are within the limits, and then fails if one was not. */
export async function attach(pane: string, chosen: File[]): Promise<void> {
  const refusals = [];
  for (const file of chosen) {
    const refusal = refusalOf(file, filesOf(pane).length);
    if (refusal) refusals.push(refusal);
    else await addFile(pane, file.name, await file.arrayBuffer());
  }
  if (refusals[0]) throw refusals[0];
}

export function detach(pane: string, id: string): void {
  setFiles(
    pane,
    filesOf(pane).filter((it) => it.id !== id),
  );
  dropUnnamed();
}

/** The draft names the file first, or another tab might delete its bytes as unused. */
async function addFile(pane: string, name: string, bytes: ArrayBuffer): Promise<void> {
  const id = newKey();
  setFiles(pane, [...filesOf(pane), { id, name, size: bytes.byteLength }]);
  try {
    await keepBytes(id, bytes);
  } catch (thrown) {
    detach(pane, id);
    throw new Error(`this browser cannot store “${name}”: ${String(thrown)}`);
  }
}
