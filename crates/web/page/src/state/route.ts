// Where the page is: `#/p7/terminal` is ["p7", "terminal"].
import { signal } from "@preact/signals";

export const route = signal<string[]>([]);
/** A pairing link's code, until it has been tried. */
export const offeredCode = signal<string | null>(null);

export function link(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

function read(): void {
  const code = /^#pair=(.*)/.exec(location.hash)?.[1];
  if (code !== undefined) history.replaceState(null, "", "/");
  offeredCode.value = code ?? null;
  try {
    route.value = location.hash.split("/").slice(1).filter(Boolean).map(decodeURIComponent);
  } catch {
    route.value = [];
  }
}

addEventListener("hashchange", read);
read();
