// The photos and files of drafts and unsent prompts. Their bytes stay on this device until the
// server has them, so they outlast an outage and a reload.
import { signal } from "@preact/signals";
import { delMany, get, keys, set } from "idb-keyval";
import { call, Failure } from "../net/api";
import type { Attachment } from "../protocol";

export type Attached = Omit<Attachment, "path">;

// The server has the same limits. They are checked here too, since it may be out of reach.
const LARGEST_MIB = 20;
const MOST = 10;
export const LIMITS = `Up to ${MOST} files of ${LARGEST_MIB} MiB each`;
const PART = 512 * 1024;

/** By their ids, how many bytes the server has of the files that are being sent. */
export const received = signal<Record<string, number>>({});

export function newKey(): string {
  return `${Date.now()}-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
}

/** Why `file` cannot join the `count` files that a prompt has, if it cannot. */
export function refusalOf(file: File, count: number): Failure | undefined {
  const refusal = (why: string, hint: string) =>
    new Failure({ code: "too_large", message: `“${file.name}” was not attached: ${why}`, hint });
  if (file.size > LARGEST_MIB * 2 ** 20)
    return refusal(`a file may have ${LARGEST_MIB} MiB`, "choose a smaller one");
  if (count >= MOST) return refusal(`a prompt may have ${MOST} files`, "send it with the next");
  return undefined;
}

/** They are deleted again unless a draft or a letter names the id. */
export function keepBytes(id: string, bytes: ArrayBuffer): Promise<void> {
  return set(id, bytes);
}

/** There are none for a file that was taken back from the server, which still has it. */
export function bytesOf(id: string): Promise<ArrayBuffer | undefined> {
  return get(id);
}

/** A failure is ignored, since each later call takes the same files. */
export function dropUnnamed(): void {
  const drop = async () => {
    const ids = await keys<string>();
    const named = Object.values(localStorage).join();
    await delMany(ids.filter((id) => !named.includes(id)));
  };
  drop().catch(() => undefined);
}

/** Goes on from what the server has of it already, for as long as it `isWanted`. */
export async function upload(
  pane: string,
  { id, name, size }: Attached,
  isWanted: () => boolean,
): Promise<void> {
  const bytes = await bytesOf(id);
  if (!bytes) return;
  // The first part is empty, and only asks how far an earlier try has got.
  for (let offset = 0, length = 0; isWanted(); length = PART) {
    const data = base64(new Uint8Array(bytes.slice(offset, offset + length)));
    offset = (await call("pane.upload", { pane, id, name, size, offset, data })).received;
    received.value = { ...received.value, [id]: offset };
    if (offset >= size) return;
  }
}

function base64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
