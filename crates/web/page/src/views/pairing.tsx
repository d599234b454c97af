import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formerToken, token } from "../net/api";
import { pair } from "../state/pairing";
import { offeredCode } from "../state/route";
import { Farewell } from "./farewell";
import { useAction } from "./hooks";
import { Complaint } from "./parts";

export function Pairing(): JSX.Element {
  const [code, setCode] = useState("");
  const { run, isBusy, failure } = useAction();
  const [offered, former] = [offeredCode.value, formerToken.value];
  useEffect(() => {
    if (offered !== null) run(() => pair(offered));
  }, [offered]);
  const submit = (event: Event) => {
    event.preventDefault();
    run(() => pair(code));
  };
  if (token.value !== null) {
    return (
      <main class="pairing">
        <img src="/icon.svg" alt="" width={72} height={72} />
        <h1>{failure ? "That link did not work" : "Pairing…"}</h1>
        <Complaint about={failure} />
        <p>This device is still paired.</p>
        <button class="primary" onClick={() => (offeredCode.value = null)}>
          See your agents
        </button>
      </main>
    );
  }
  return (
    <main class="pairing">
      <img src="/icon.svg" alt="" width={72} height={72} />
      <h1>{former === null ? "Pair this device" : "This device is no longer paired"}</h1>
      {former !== null && <Farewell former={former} />}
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
