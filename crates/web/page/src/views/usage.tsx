import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../net/api";
import type { AccountQuotas, Facet, PaneUsage, Spent, UsageReport } from "../protocol";
import { Kept } from "../state/kept";
import { link } from "../state/route";
import { dollars, holding, rounded, share } from "../state/usage";
import "../styles/usage.css";
import { useFetched } from "./hooks";
import { capital, Complaint, Screen } from "./parts";

/** From here on, a context or a quota is shown as a warning. */
const NEARLY_FULL = 80;
/** Each has that many days before today. */
const PERIODS: Record<string, number | null> = { Today: 0, "7 days": 6, "30 days": 29, All: null };
const FACETS: Facet[] = ["day", "project", "agent", "model"];

const choice = new Kept<{ period: string; by: Facet }>("usage", { period: "7 days", by: "day" });

/** One line about a pane, which leads to all the sums. */
export function UsageLine({ usage }: { usage: PaneUsage }): JSX.Element {
  const { context_percent, context_tokens, input_tokens, output_tokens, cost_usd } = usage;
  const part = (words: string, percent = 0) => (
    <span class={percent < NEARLY_FULL ? undefined : "state blocked"}>{words}</span>
  );
  return (
    <a class="usage-line" href={link("usage")}>
      {typeof context_percent === "number"
        ? part(`Context ${context_percent}%`, context_percent)
        : context_tokens && part(`Context ${rounded(context_tokens)}`)}
      {part(`${rounded(input_tokens)} in, ${rounded(output_tokens)} out`)}
      {cost_usd && part(dollars(cost_usd))}
      {holding(usage.quotas).map((it) => part(`Quota ${share(it)}`, it.used_percent))}
    </a>
  );
}

export function Usage(): JSX.Element {
  const { period, by } = choice.value;
  const [round, setRound] = useState(0);
  const { value, failure } = useFetched(
    async (signal) => ({ by, report: await sum(PERIODS[period], by, signal) }),
    [period, by, round],
  );
  // Each answer has waited for the index for a moment.
  useEffect(() => {
    if (value?.report.indexing) setRound(round + 1);
  }, [value]);
  const indexing = value?.report.indexing;
  return (
    <Screen title="Usage" subtitle="What all conversations have spent">
      <div class="scrolls">
        <div class="form usage">
          {value?.report.accounts.map((it) => (
            <Account key={it.home} account={it} />
          ))}
          <div class="chips" role="group" aria-label="Period">
            {Object.keys(PERIODS).map((it) => (
              <button aria-pressed={it === period} onClick={() => choice.change({ period: it })}>
                {it}
              </button>
            ))}
          </div>
          <div class="chips" role="group" aria-label="Sum by">
            {FACETS.map((it) => (
              <button aria-pressed={it === by} onClick={() => choice.change({ by: it })}>
                {capital(it)}
              </button>
            ))}
          </div>
          <Complaint about={failure} />
          {!value && !failure && <p class="nothing">Counting…</p>}
          {indexing && (
            <p role="status">
              Indexing: {indexing.done} of {indexing.total} conversations
            </p>
          )}
          {value && <Sums {...value} />}
          {value?.report.skipped.map((it) => (
            <small key={it.host}>{it.message}</small>
          ))}
        </div>
      </div>
    </Screen>
  );
}

function sum(days: number | null | undefined, by: Facet, signal: AbortSignal) {
  const start = new Date();
  const name = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zone = { name, offset: -start.getTimezoneOffset() * 60 };
  start.setDate(start.getDate() - (days ?? 0));
  const since = typeof days === "number" ? start.setHours(0, 0, 0, 0) / 1000 : null;
  return call("usage.sum", { by: [by], since, zone, hosts: true }, signal);
}

function Account({ account }: { account: AccountQuotas }): JSX.Element {
  const when = (time: number) =>
    new Date(time * 1000).toLocaleString([], {
      month: "short",
      day: "numeric",
      hour: "numeric",
      minute: "2-digit",
    });
  return (
    <section>
      <h2>
        {account.agent} <small>{account.home}</small>
      </h2>
      {holding(account.quotas).map((it) => (
        <label>
          <span class="spread">
            <span>{share(it)} used</span>
            {it.resets_at && <small>resets {when(it.resets_at)}</small>}
          </span>
          <meter value={it.used_percent} max={100} high={NEARLY_FULL} />
        </label>
      ))}
    </section>
  );
}

function Sums({ report, by }: { report: UsageReport; by: Facet }): JSX.Element | null {
  const { rows, total, indexing } = report;
  if (rows.length === 0) {
    return indexing ? null : <p class="nothing">No agent has recorded tokens in that time.</p>;
  }
  const row = (name: string, { input_tokens, cached_tokens, output_tokens, cost_usd }: Spent) => (
    <tr key={name}>
      <th scope="row">{name}</th>
      <td>{rounded(input_tokens)}</td>
      <td>{rounded(cached_tokens)}</td>
      <td>{rounded(output_tokens)}</td>
      {total.cost_usd && <td>{cost_usd ? dollars(cost_usd) : "-"}</td>}
    </tr>
  );
  const headings = [capital(by), "Input", "Cached", "Output", ...(total.cost_usd ? ["Cost"] : [])];
  return (
    <>
      <table>
        <thead>
          <tr>
            {headings.map((it) => (
              <th scope="col">{it}</th>
            ))}
          </tr>
        </thead>
        <tbody>{rows.map((it) => row(it[by] ?? "unknown", it))}</tbody>
        <tfoot>{row("Total", total)}</tfoot>
      </table>
      {total.cost_usd && <small>The cost is only what the agents themselves have stated.</small>}
    </>
  );
}
