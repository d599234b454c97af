// The words for tokens, money and quotas.
import type { Quota } from "../protocol";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** As in "950", "21.5k" and "1.05M". */
export function rounded(count: number): string {
  return compact.format(count).replace("K", "k");
}

export function dollars(cost: number): string {
  return cost < 0.01 ? "<$0.01" : `$${cost.toFixed(2)}`;
}

/** Those that have not been reset since the agent heard of them. */
export function holding(quotas: Quota[]): Quota[] {
  return quotas.filter(({ resets_at }) => !resets_at || Date.now() < resets_at * 1000);
}

/** As in "25% of 5h". */
export function share({ used_percent, minutes }: Quota): string {
  if (!minutes) return `${used_percent}%`;
  const hours = minutes / 60;
  const period =
    hours % 24 === 0 ? `${hours / 24}d` : hours % 1 === 0 ? `${hours}h` : `${minutes}m`;
  return `${used_percent}% of ${period}`;
}
