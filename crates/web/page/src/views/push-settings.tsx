import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { DeviceView, Session } from "../protocol";
import { askPermission, pushObstacle, subscribe, testPush, unsubscribe } from "../state/push";
import { link } from "../state/route";
import { session } from "../state/world";
import { useAction } from "./hooks";
import { Complaint } from "./parts";

export function PushSettings({ session: { device, push_key } }: { session: Session }): JSX.Element {
  const { run, isBusy, failure } = useAction();
  const [step, setStep] = useState("");
  const [hasArrived, setHasArrived] = useState(false);
  const obstacle = pushObstacle();
  const test = async () => {
    setStep("Sending a test…");
    await testPush();
    setHasArrived(true);
  };
  const turnOn = async () => {
    setStep("Waiting for your answer to the browser's question…");
    await askPermission();
    setStep("Asking this browser's push service…");
    await subscribe(push_key);
    await test();
  };
  const turnOff = () => {
    setStep("");
    return unsubscribe();
  };
  const action = (label: string, work: () => Promise<void>, style?: string) => (
    <button
      class={style}
      aria-disabled={isBusy}
      onClick={() => {
        setHasArrived(false);
        run(work);
      }}
    >
      {label}
    </button>
  );
  // The first paragraph has what the server says of a failed push.
  const isSaid = failure?.message === device.push_problem;
  const isProven = hasArrived && device.push && !device.push_problem;
  return (
    <div class="form">
      <h2>Notifications</h2>
      <State device={device} />
      {obstacle ? (
        <p>
          {obstacle} Without it, set <code>ntfy</code> or <code>webhook</code> in Rekindle's config.
        </p>
      ) : (
        <>
          {device.push && action("Send a test", test)}
          {device.push
            ? action("Turn notifications off", turnOff)
            : action("Turn notifications on", turnOn, "primary")}
          {!device.push && device.push_problem && action("Leave them off", turnOff)}
        </>
      )}
      <small role="status">{isBusy ? step : isProven && "The test has arrived."}</small>
      <Complaint about={isSaid ? null : failure} />
    </div>
  );
}

function State({ device: { push, push_problem } }: { device: DeviceView }): JSX.Element {
  if (push_problem) {
    return (
      <p class="complaint" role="alert">
        <strong>{push ? "The last notification failed" : "Notifications are off"}:</strong>{" "}
        {push_problem}.
      </p>
    );
  }
  return (
    <p>
      {push ? "This device is told" : "Notifications are off. This device can be told"} when an
      agent is blocked, done or has failed, even while the page is closed.
    </p>
  );
}

/** Nobody looks into the settings to learn why their phone has gone quiet. */
export function PushWarning(): JSX.Element | null {
  const device = session.value?.device;
  if (!device?.push_problem) return null;
  return (
    <p class="complaint">
      {device.push ? "The last notification did not get here." : "Notifications have stopped."}{" "}
      <a href={link("settings")}>See why.</a>
    </p>
  );
}
