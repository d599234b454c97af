// How a pane's state reads, and which comes first.
import type { Attention, PaneView } from "../protocol";

export type Tone = "blocked" | "failed" | "done" | "working" | "quiet";

export interface Status {
  word: string;
  /** So that colour is never the only sign. */
  glyph: string;
  tone: Tone;
}

const URGENCY: Record<Attention, number> = {
  none: 0,
  unread: 1,
  warning: 2,
  error: 3,
  input_required: 4,
  permission_required: 5,
};

export function needsYou(pane: PaneView): boolean {
  return pane.attention !== "none";
}

export function isBusy(pane: PaneView): boolean {
  return pane.lifecycle === "working" || pane.process === "restoring";
}

/** Of those that need you, the one that has waited longest; of the others, the latest. */
export function byUrgency(a: PaneView, b: PaneView): number {
  return (
    URGENCY[b.attention] - URGENCY[a.attention] ||
    Number(b.agent !== null) - Number(a.agent !== null) ||
    (needsYou(a) ? a.since - b.since : b.since - a.since) ||
    a.id.localeCompare(b.id)
  );
}

export function statusOf({ process, lifecycle, attention, interrupted, agent }: PaneView): Status {
  const status = (word: string, glyph: string, tone: Tone) => ({ word, glyph, tone });
  if (attention === "permission_required") return status("Needs permission", "◆", "blocked");
  if (lifecycle === "blocked") return status("Has a question", "◆", "blocked");
  if (lifecycle === "failed" || attention === "error") return status("Failed", "✗", "failed");
  if (process === "unreachable") return status("Unreachable", "!", "blocked");
  if (process === "restoring") return status("Starting", "◌", "working");
  if (process === "resumable") return status("Waiting", "‖", "blocked");
  if (process === "exited") return status("Ended", "■", "quiet");
  if (lifecycle === "working") return status("Working", "●", "working");
  if (interrupted) return status("Interrupted", "!", "blocked");
  if (attention === "warning") return status("Warning", "!", "blocked");
  if (lifecycle === "done") return status("Done", "✓", attention === "none" ? "quiet" : "done");
  if (attention === "unread") return status("Has a message", "•", "done");
  return agent ? status("Idle", "○", "quiet") : status("Running", "›", "quiet");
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
