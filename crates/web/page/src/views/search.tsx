// The search for words in all conversations.
import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../net/api";
import type { ConversationHits, Hit, Role, SearchResults } from "../protocol";
import { Kept } from "../state/kept";
import { link } from "../state/route";
import { baseName } from "../state/status";
import { useFetched } from "./hooks";
import { Age, Complaint, Screen, verbatim } from "./parts";
import { originOf, titleOf } from "./past";

const PAUSE_MS = 150;
/** While an index is being built, its progress and its new hits are shown this often. */
const PROGRESS_MS = 500;
const MOST = 30;
const MOST_OF_ONE = 200;
const PERIODS = { "Past day": 1, "Past week": 7, "Past month": 30, "Past year": 365 };
const SPEAKERS: Record<Role, string> = {
  user: "You",
  assistant: "Agent",
  tool: "Tool",
  system: "Note",
};

const asked = new Kept("search", { words: "", agent: "", project: "", days: "" });
/** The marked words of the hit that was opened last. */
export const soughtWords = signal<string[]>([]);

export function Search(): JSX.Element {
  const { words, agent, project, days } = asked.value;
  const [only, setOnly] = useState<string>();
  const [round, setRound] = useState(0);
  const { value: results, failure } = useFetched(
    (signal) => search(only, signal),
    [words, agent, project, days, only, round],
  );
  useEffect(() => {
    if (results?.indexing) setRound(round + 1);
  }, [results]);
  return (
    <Screen title="Search" subtitle="All that was said, by every agent">
      <div class="form search">
        <input
          type="search"
          aria-label="Words"
          placeholder="Words, an identifier or a path"
          {...verbatim}
          value={words}
          onInput={(event) => asked.change({ words: event.currentTarget.value })}
        />
        <Filters found={results?.conversations ?? []} />
        {only && <button onClick={() => setOnly(undefined)}>Search all conversations</button>}
        <Complaint about={failure} />
      </div>
      <div class="scrolls found">
        <div role="status">{results && <Notes results={results} />}</div>
        {results?.conversations.map((it) => (
          <Found key={it.id} found={it} onMore={only ? undefined : () => setOnly(it.id)} />
        ))}
      </div>
    </Screen>
  );
}

/** It waits for a pause in the typing. */
async function search(only: string | undefined, signal: AbortSignal) {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  signal.throwIfAborted();
  const { words, agent, project, days } = asked.value;
  if (!words.trim()) return undefined;
  const params = {
    words,
    agent: agent || null,
    project: project || null,
    since: days ? Math.floor(Date.now() / 1000) - Number(days) * 86_400 : null,
    conversation: only,
    limit: only ? MOST_OF_ONE : MOST,
    wait_ms: PROGRESS_MS,
    hosts: true,
  };
  return call("conversation.search", params, signal);
}

/** They offer the agents and the projects of the hits, and of the latest conversations. */
function Filters({ found }: { found: ConversationHits[] }): JSX.Element {
  const latest = useFetched((signal) => call("conversation.list", { hosts: true }, signal), []);
  const all = [...found, ...(latest.value ?? [])];
  const { agent, project } = asked.value;
  const options = (names: string[]) =>
    Object.fromEntries(
      names
        .filter(Boolean)
        .sort()
        .map((it) => [it, it] as const),
    );
  const projects = all.map((it) => baseName(it.reopens_in ?? it.directory ?? ""));
  return (
    <div class="filters">
      <Choice field="agent" name="Agent" options={options([agent, ...all.map((it) => it.agent)])} />
      <Choice field="project" name="Project" options={options([project, ...projects])} />
      <Choice field="days" name="Time" options={PERIODS} />
    </div>
  );
}

interface ChoiceProps {
  field: "agent" | "project" | "days";
  name: string;
  /** The values, by their labels. */
  options: Record<string, string | number>;
}

function Choice({ field, name, options }: ChoiceProps): JSX.Element {
  return (
    <select
      aria-label={name}
      value={asked.value[field]}
      onChange={(event) => asked.change({ [field]: event.currentTarget.value })}
    >
      <option value="">Any {name.toLowerCase()}</option>
      {Object.entries(options).map(([label, value]) => (
        <option key={label} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

function Notes({ results }: { results: SearchResults }): JSX.Element {
  const { indexing, skipped, conversations, has_more } = results;
  return (
    <>
      {indexing && (
        <p>
          Indexing: {indexing.total ? `${indexing.done} of ${indexing.total}` : "looking for"}{" "}
          conversations…
          <progress aria-label="Indexing" value={indexing.done} max={indexing.total} />
        </p>
      )}
      {skipped.map((it) => (
        <p key={it.host}>{it.message}</p>
      ))}
      {has_more && <p>These are the newest of more.</p>}
      {!indexing && conversations.length === 0 && <p class="nothing">Nothing was found.</p>}
    </>
  );
}

function Found({ found, onMore }: { found: ConversationHits; onMore?: () => void }): JSX.Element {
  return (
    <section>
      <h2>{titleOf(found)}</h2>
      <small>{originOf(found)}</small>
      <ul class="rows">
        {found.hits.map((hit) => (
          <li key={hit.message}>
            <HitRow conversation={found.id} hit={hit} />
          </li>
        ))}
      </ul>
      {found.has_more && onMore && (
        <button class="plain" onClick={onMore}>
          More in this conversation
        </button>
      )}
    </section>
  );
}

function HitRow({ conversation, hit }: { conversation: string; hit: Hit }): JSX.Element {
  // A mark counts characters, where a string's own indices count halves of some.
  const characters = Array.from(hit.text);
  const cuts = [0, ...hit.marks.flatMap((it) => [it.start, it.end])];
  const pieces = cuts.map((start, index) => characters.slice(start, cuts[index + 1]).join(""));
  return (
    <a
      class="row"
      href={link("search", conversation, hit.message)}
      onClick={() => (soughtWords.value = pieces.filter((_, index) => index % 2))}
    >
      <span class="detail">
        <b>{SPEAKERS[hit.role]}: </b>
        {pieces.map((piece, index) => (index % 2 ? <mark>{piece}</mark> : piece))}
      </span>
      <Age since={hit.time} />
    </a>
  );
}
