import { expect } from "@playwright/test";
import {
  ask,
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

test.use({ viewport: { width: 320, height: 640 } });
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

/**
 * Waits until the worker has dealt with that many more pushes, and then gives the title of each
 * notification and where a tap on it leads. Asked sooner, Chromium might lose one.
 */
async function shownAfter(page, pushes: number) {
  await expect.poll(() => page.evaluate(() => window.pushes)).toBe(pushes);
  return page.evaluate(async () => {
    window.pushes = 0;
    const all = await (await navigator.serviceWorker.getRegistration()).getNotifications();
    return all.flatMap((it) => (it.tag === "test" ? [] : [[it.title, it.data.url]]));
  });
}

const countPushes = (page) =>
  page.evaluate(() => {
    window.pushes = 0;
    navigator.serviceWorker.onmessage = () => window.pushes++;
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

  await countPushes(page);
  await run("prompt ui '%run touch it'");
  expect(await shownAfter(page, 1)).toEqual([["ui needs permission", `/#/${id}`]]);
  expect(service.requests[0].headers.urgency).toBe("high");
  await run("answer ui allow");
  // The other push withdraws the request.
  expect(await shownAfter(page, 2)).toContainEqual(["ui is done", `/#/${id}`]);
  await expect.poll(() => shownAfter(page, 0)).toHaveLength(1);
  await run("prompt ui '%error 400'");
  expect(await shownAfter(page, 1)).toContainEqual([expect.stringContaining("failed"), `/#/${id}`]);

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
    await page.getByRole("link", { name: "All agents" }).click();
    await countPushes(page);
    const message = await json("notify 'The backup has ended' '12 GB were copied'");
    const place = `/#/message/${message.id}`;
    expect(await shownAfter(page, 1)).toEqual([[message.title, place]]);
    await expect(page.getByRole("region", { name: "Messages" })).toContainText(message.title);
    await page.goto(url + place);
    await expect(page.getByRole("article")).toContainText("12 GB were copied");
    await expectUsable(page, "message");
    await expect.poll(() => json("inbox")).toEqual([]);
    await expect.poll(() => shownAfter(page, 0)).toEqual([]);

    await page.goto(`${url}/icon.svg`);
    await countPushes(page);
    const expectOnly = async (title: string) => {
      await shownAfter(page, 1);
      await expect
        .poll(() => shownAfter(page, 0))
        .toEqual([[expect.stringContaining(title), expect.anything()]]);
    };
    const answer = await ask();
    await expectOnly("asker");
    await answer();
    await expectOnly("No longer waiting");
    await run("notify later");
    await expectOnly("later");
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
    expect(await alert.allTextContents()).toEqual([expect.stringContaining("has not shown it")]);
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
    // A notification's address leads away from the error too.
    if (read_only) await button(page, "See your agents").click();
    else await page.evaluate(() => (location.hash = "#/"));
  }
  await page.getByRole("link", { name: "Settings" }).click();
  await button(page, "Send a test").click();
  await expect(page.getByText("The test has arrived")).toBeVisible();
});
