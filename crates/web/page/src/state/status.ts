// How a pane is named, and which comes first. Its status comes from the server.
import type { PaneView } from "../protocol";

export function needsYou(pane: PaneView): boolean {
  return pane.attention !== "none";
}

export function isBusy(pane: PaneView): boolean {
  return pane.status.tone === "working";
}

/** Within a rank, of those that need you the one that has waited longest; of the others, the latest. */
export function byUrgency(a: PaneView, b: PaneView): number {
  return (
    Number(needsYou(b)) - Number(needsYou(a)) ||
    b.status.rank - a.status.rank ||
    (needsYou(a) ? a.since - b.since : b.since - a.since) ||
    a.id.localeCompare(b.id)
  );
}

export function nameOf({ host, name, agent, job, argv }: PaneView): string {
  return (host ? `${host}:` : "") + (name ?? agent?.name ?? job ?? baseName(argv[0] ?? ""));
}

/** Its agent, directory and branch, without what its name says already. */
export function placeOf(pane: PaneView): string {
  const parts = [pane.agent?.name, baseName(pane.git?.repository ?? pane.cwd), pane.git?.branch];
  return parts.filter((part) => part && part !== nameOf(pane)).join(" · ");
}

export function baseName(path: string): string {
  return path.split("/").findLast(Boolean) ?? path;
}
