import { batch } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { request, token } from "../net/api";
import type { Pair, Paired } from "../protocol";
import { offeredCode } from "../state/route";
import { ignore } from "../state/world";
import { useAction } from "./hooks";
import { Complaint } from "./parts";

export function Pairing(): JSX.Element {
  const [code, setCode] = useState("");
  const { run, isBusy, failure } = useAction();
  const offered = offeredCode.value;
  useEffect(() => {
    // A device that is paired may open its old link again, and stays as it is then.
    if (offered !== null) run(() => pair(offered).finally(() => (offeredCode.value = null)));
  }, [offered]);
  const submit = (event: Event) => {
    event.preventDefault();
    run(() => pair(code));
  };
  return (
    <main class="pairing">
      <img src="/icon.svg" alt="" width={72} height={72} />
      <h1>Pair this device</h1>
      <p>
        Run <code>rekindle web</code> on your machine. Then scan its QR code, or type its code here.
      </p>
      <form class="form" onSubmit={submit}>
        <label>
          Pairing code
          <input
            class="mono"
            required
            autocomplete="one-time-code"
            autocapitalize="characters"
            spellcheck={false}
            placeholder="XXXXX-XXXXX"
            value={code}
            onInput={(event) => setCode(event.currentTarget.value)}
          />
        </label>
        <Complaint about={failure} />
        <button class="primary" aria-disabled={isBusy}>
          Pair
        </button>
      </form>
    </main>
  );
}

async function pair(code: string): Promise<void> {
  const paired = await request<Paired>("POST", "pair", { code, name: deviceName() } satisfies Pair);
  // Its old token would stay listed, with nobody to use it.
  if (token.peek() !== null) await request("DELETE", "session").catch(ignore);
  batch(() => {
    token.value = paired.token;
    offeredCode.value = null;
  });
}

function deviceName(): string {
  const first = (names: string[]) => names.find((name) => navigator.userAgent.includes(name));
  const system = first(["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]);
  return `${first(["Firefox", "Edg", "Chrome", "Safari"])?.replace("Edg", "Edge") ?? "A browser"} on ${system ?? "a device"}`;
}
