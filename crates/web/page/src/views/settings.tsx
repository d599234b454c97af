import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { request } from "../net/api";
import type { DeviceView, Naming } from "../protocol";
import { unpair } from "../state/pairing";
import { refreshSession, session } from "../state/world";
import { useAction } from "./hooks";
import { Complaint, Screen } from "./parts";
import { PushSettings } from "./push-settings";

const QUESTION =
  "Unpair this device? Prompts that it has queued are taken back, and you need a new code from your machine to pair it again.";

export function Settings(): JSX.Element {
  const known = session.value;
  return (
    <Screen title="Settings" subtitle={known && `${known.device.name} · ${known.device.id}`}>
      <div class="scrolls">
        {known ? (
          <>
            <PushSettings session={known} />
            <DeviceSettings device={known.device} />
          </>
        ) : (
          <p class="nothing">Waiting for Rekindle…</p>
        )}
      </div>
    </Screen>
  );
}

function DeviceSettings({ device }: { device: DeviceView }): JSX.Element {
  const { run, failure } = useAction();
  const [typed, setTyped] = useState<string | null>(null);
  const name = typed ?? device.name;
  const rename = (event: Event) => {
    event.preventDefault();
    run(async () => {
      await request("PATCH", "session", { name } satisfies Naming);
      await refreshSession();
      setTyped(null);
    });
  };
  return (
    <form class="form" onSubmit={rename}>
      <h2>This device</h2>
      <p>
        {device.read_only
          ? "It can read everything, and change nothing."
          : "It can type in any pane, as you can at your desk."}
      </p>
      {!device.read_only && (
        <label>
          Name
          <input
            required
            maxLength={60}
            value={name}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
      )}
      {name !== device.name && <button class="primary">Rename</button>}
      <Complaint about={failure} />
      <button type="button" onClick={() => confirm(QUESTION) && run(unpair)}>
        Unpair
      </button>
    </form>
  );
}
