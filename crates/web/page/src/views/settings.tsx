import type { JSX } from "preact";
import { request, token } from "../net/api";
import { pushObstacle, subscribe, unsubscribe } from "../state/push";
import { link } from "../state/route";
import { session } from "../state/world";
import { useAction } from "./hooks";
import { Complaint, Screen } from "./parts";

export function Settings(): JSX.Element | null {
  const { run, isBusy, failure } = useAction();
  if (!session.value) return null;
  const { device, push_key } = session.value;
  const obstacle = pushObstacle();
  const unpair = async () => {
    await request("DELETE", "session");
    token.value = null;
    location.replace(link());
  };
  return (
    <Screen title="Settings" subtitle={`${device.name} · ${device.id}`}>
      <div class="scrolls">
        <div class="form">
          <h2>Notifications</h2>
          <p>
            {device.push ? "This device is told" : "This device can be told"} when an agent is
            blocked, done or has failed, even while the page is closed.
          </p>
          {obstacle ? (
            <p>
              {obstacle} Without it, set <code>ntfy</code> or <code>webhook</code> in Rekindle's
              config.
            </p>
          ) : (
            <button
              class={device.push ? undefined : "primary"}
              aria-disabled={isBusy}
              onClick={() => run(() => (device.push ? unsubscribe() : subscribe(push_key)))}
            >
              {device.push ? "Turn notifications off" : "Turn notifications on"}
            </button>
          )}
          <Complaint about={failure} />
          <h2>This device</h2>
          <p>
            {device.read_only
              ? "It can read everything, and change nothing."
              : "It can type in any pane, as you can at your desk."}
          </p>
          <button onClick={() => run(unpair)}>Unpair</button>
        </div>
      </div>
    </Screen>
  );
}
