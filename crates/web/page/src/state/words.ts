/** As in "1 file" and "2 files". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** As in "640 KiB", "2.5 MiB" and "212 MiB". */
export function amount(bytes: number): string {
  const mib = bytes / 2 ** 20;
  return mib < 1 ? `${Math.ceil(bytes / 1024)} KiB` : `${mib.toFixed(mib < 100 ? 1 : 0)} MiB`;
}
