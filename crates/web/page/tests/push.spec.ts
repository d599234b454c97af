import { expect } from "@playwright/test";
import {
  attach,
  button,
  CLAUDE,
  configure,
  expectUsable,
  json,
  open,
  pair,
  run,
  test,
} from "./harness";
import { PushService } from "./push-service";

const service = new PushService();

test.beforeAll(() => service.start());
test.afterAll(() => service.stop());
test.beforeEach(({ page, browserName }) => service.serve(page, browserName));
test.afterEach(() => service.reset());

async function openSettings(page) {
  const paired = await pair(page);
  await page.getByRole("link", { name: "Settings" }).click();
  return paired;
}

async function turnOn(page) {
  await button(page, "Turn notifications on").click();
  await expect(page.getByText("The test has arrived")).toBeVisible();
  service.requests = [];
}

/** Each notification's title, and where a tap on it leads. */
const shown = (page) =>
  page.evaluate(async () => {
    const all = await (await navigator.serviceWorker.getRegistration()).getNotifications();
    return all.flatMap((it) => (it.tag === "test" ? [] : [[it.title, it.data]]));
  });

test("blocked, done and failed each make one push, despite an idle client and an open page", async ({
  page,
}) => {
  configure("notifications.away_after = 2");
  const { id } = await json(`new --name ui -- ${CLAUDE}`);
  await openSettings(page);
  await turnOn(page);
  await expectUsable(page, "settings");
  await open(page, "ui");
  await button(page, "Terminal").click();
  const desktop = attach("ui", 100);
  await expect.poll(async () => (await json("show ui")).size.cols).toBe(100);

  await run("prompt ui '%run touch it'");
  await expect.poll(() => shown(page)).toEqual([["ui needs permission", `/#/${id}`]]);
  expect(service.requests[0].headers.urgency).toBe("high");
  await run("answer ui allow");
  const titles = async () => (await shown(page)).map(([title]) => title);
  await expect.poll(titles).toEqual([expect.stringContaining("done")]);
  await run("prompt ui '%error 400'");
  await expect.poll(titles).toContainEqual(expect.stringContaining("failed"));
  // The fourth has withdrawn the request.
  expect(service.requests).toHaveLength(4);

  // One that is held back says why.
  configure("notifications.away_after = 600");
  await run("prompt ui hello --wait");
  await expect.poll(() => run("explain ui")).toContain("someone was looking at the pane");
  expect(service.requests).toHaveLength(4);
  desktop.kill();
});

test(
  "with the page closed, every push leaves something to see",
  { tag: "@firefox" },
  async ({ page }) => {
    const { url } = await openSettings(page);
    await turnOn(page);
    const message = await json("notify 'The backup has ended' '12 GB were copied'");
    await expect.poll(() => shown(page)).toEqual([[message.title, `/#/message/${message.id}`]]);
    await page.getByRole("link", { name: "All agents" }).click();
    await expect(page.getByRole("region", { name: "Messages" })).toContainText(message.title);
    await page.goto(url + (await shown(page))[0][1]);
    await expect(page.getByRole("article")).toContainText("12 GB were copied");
    await expectUsable(page, "message");
    await expect.poll(() => json("inbox")).toEqual([]);
    await expect.poll(() => shown(page)).toEqual([]);

    // A page that is in sight would excuse a push that shows nothing, so each look is a short one.
    const glance = async () => {
      await page.goto(`${url}/icon.svg`);
      return (await shown(page)).map(([title]) => title);
    };
    await page.goto("about:blank");
    const report = (state) => `printf '\\033]7501;state=${state}\\a'; read line`;
    await run("new --name asker -- sh -c", `${report("blocked")}; ${report("working")}`);
    await expect.poll(glance).toEqual([expect.stringContaining("asker")]);
    await page.goto("about:blank");
    await run("keys asker Enter");
    await expect.poll(() => service.requests.length).toBe(3);
    await expect.poll(glance).toEqual(["No longer waiting"]);
    await run("notify later");
    await expect.poll(() => shown(page)).toEqual([["later", expect.anything()]]);
  },
);

test("the settings say why there are no notifications", async ({ page, context }) => {
  await page.clock.install();
  await openSettings(page);
  const alert = page.getByRole("alert");
  const tryWith = async (stub, reason) => {
    await page.reload();
    await page.evaluate(stub);
    await button(page, "Turn notifications on").click();
    await expect(page.getByRole("main")).toContainText(reason);
  };
  await tryWith(
    () => void (Notification.requestPermission = async () => "default"),
    "closed with no answer",
  );
  await tryWith(() => void (Notification.requestPermission = async () => "denied"), "are blocked");
  await tryWith(
    () => void (PushManager.prototype.subscribe = () => Promise.reject(new Error("no service"))),
    "could not subscribe (no service)",
  );
  await tryWith(
    () => void (PushManager.prototype.subscribe = () => new Promise(() => (window.hangs = true))),
    "Asking this browser's push service",
  );
  await expect.poll(() => page.evaluate(() => window.hangs)).toBe(true);
  await page.clock.fastForward(10_000);
  await expect(alert).toContainText("push service did not answer within 10 s");

  await page.reload();
  service.answers = [403];
  await button(page, "Turn notifications on").click();
  await expect(alert).toHaveText(/Notifications are off: the push service refuses this machine/);
  await turnOn(page);
  service.answers = [410];
  await run("notify news");
  await expect(alert).toHaveText(/Notifications are off: the push service has ended/);
  await expectUsable(page, "push-ended");
  await page.getByRole("link", { name: "All agents" }).click();
  await expectUsable(page, "push-warning");
  await page.getByRole("link", { name: "See why." }).click();

  await turnOn(page);
  service.answers = [500];
  await button(page, "Send a test").click();
  await expect(alert).toHaveText(/The last notification failed.*status 500/);
  service.forward = null;
  await button(page, "Send a test").click();
  await expect(async () => {
    await page.clock.fastForward(5000);
    expect(await alert.allTextContents()).toEqual([expect.stringContaining("has not come here")]);
  }).toPass();

  await context.clearPermissions();
  await expect(page.getByText("Notifications are off:")).toBeVisible();
  expect(await json("web devices")).toMatchObject([{ push: false }]);
  await button(page, "Leave them off").click();
  await expect(alert).toHaveCount(0);
});

test("a new link keeps the device, its name and its push, and a used one is an error", async ({
  page,
}) => {
  await openSettings(page);
  await turnOn(page);
  await page.getByLabel("Name").fill("Pixel");
  await button(page, "Rename").click();
  await expect(button(page, "Rename")).toBeHidden();
  await expect(run("web rename Pixel ' '")).rejects.toThrow("the name is empty");
  const [{ id }] = await json("web devices");
  await run("web rename Pixel 'Old phone'");
  await expect(page.getByText(`Old phone · ${id}`)).toBeVisible();

  for (const read_only of [true, false]) {
    const { link } = await json(read_only ? "web --read-only" : "web");
    await page.goto(link);
    await expect(page.getByRole("link", { name: "Settings" })).toBeVisible();
    await expect(page.getByText(read_only ? "read-only" : "No agent is running")).toBeVisible();
    await expect(page.getByRole("link", { name: "New agent" })).toHaveCount(read_only ? 0 : 1);
    expect(await json("web devices")).toMatchObject([
      { id, name: "Old phone", push: true, read_only },
    ]);

    await page.goto(link);
    await expect(page.getByRole("alert")).toContainText("wrong, used or too old");
    if (read_only) await expectUsable(page, "used-link");
    await button(page, "See your agents").click();
  }
  await page.getByRole("link", { name: "Settings" }).click();
  await button(page, "Send a test").click();
  await expect(page.getByText("The test has arrived")).toBeVisible();
});
