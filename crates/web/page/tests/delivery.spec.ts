// What the server does with a push service, an ntfy server and a webhook. It needs no browser.
import { createPublicKey, verify } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { ask, configure, json, killServer, path, run } from "./harness";
import { PushService } from "./push-service";

const service = new PushService();
const pushes = () => service.received("/push").map((it) => service.decrypt(it));
const device = async () => (await json("web devices"))[0];
const outcome = async ({ id }) =>
  (await json("inbox --all")).find((it) => it.id === id).delivery[3];
/** Calls a route as the paired device. */
let api;

test.beforeAll(() => service.start());
test.afterAll(() => service.stop());

test.beforeEach(async () => {
  configure("");
  const { url, code } = await json("web");
  let token = "";
  api = async (method, route, body?) => {
    const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
    return (
      await fetch(`${url}/api/${route}`, { method, headers, body: JSON.stringify(body) })
    ).json();
  };
  token = (await api("POST", "pair", { code, name: "phone" })).result.token;
  await api("PUT", "push", service.subscription);
});

test.afterEach(async () => {
  await run("web revoke phone");
  for (const { id } of await json("ls")) await run(`close ${id}`);
  service.reset();
});

function expectSignedBy(serverKey, { headers }) {
  const [, signed, signature, claimed] = /^vapid t=(.*)\.(.*), k=(.*)$/.exec(headers.authorization);
  expect(claimed).toBe(serverKey);
  const point = Buffer.from(serverKey, "base64url");
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((it) => it.toString("base64url"));
  const key = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });
  expect(
    verify(
      "sha256",
      Buffer.from(signed),
      { key, dsaEncoding: "ieee-p1363" },
      Buffer.from(signature, "base64url"),
    ),
  ).toBe(true);
  expect(JSON.parse(Buffer.from(signed.split(".")[1], "base64url")).aud).toBe(service.url);
}

test("a push is encrypted and signed, fits the service's limit, and is tried again", async () => {
  const plain = { ...service.subscription, endpoint: service.url.replace("https", "http") };
  expect((await api("PUT", "push", plain)).error.code).toBe("usage");
  service.answers = [503];
  const sent = await json(`notify ${"🔥".repeat(400)} ${"🔥".repeat(400)}`);
  await expect.poll(() => outcome(sent)).toMatchObject({ channel: "phone", sent: true });
  expect(pushes()).toMatchObject(Array(2).fill({ id: sent.id, title: sent.title, read: false }));
  const [first] = service.requests;
  expect(first.headers).toMatchObject({ urgency: "normal", "content-encoding": "aes128gcm" });
  expect(first.body.length).toBeLessThanOrEqual(4096);
  expectSignedBy((await api("GET", "session")).result.push_key, first);
});

test("a refusal turns push off only if it is for good, and the reason is kept", async () => {
  for (const [status, push] of [
    [400, true],
    [403, false],
    [404, false],
    [410, false],
  ]) {
    await api("PUT", "push", service.subscription);
    service.answers = [status];
    const sent = await json("notify news");
    const reason = expect.stringContaining(`status ${status}`);
    await expect.poll(() => outcome(sent)).toMatchObject({ sent: false, reason });
    expect(await device()).toMatchObject({ push, push_problem: reason });
  }
  expect(service.requests).toHaveLength(4);
  expect(await run("web devices")).toContain("gets no more pushes: the push service has ended");
});

test("a service that hangs holds up no other channel, and gets everything later", async () => {
  // The server sends so many pushes at a time, and there is one notification more.
  const atOnce = 8;
  const count = atOnce + 1;
  configure(`notifications.command = 'echo >> ${path("told")}'`);
  service.answers = Array(count).fill("hang");
  for (let made = 0; made < count; made++) await run("notify news");
  const told = () => existsSync(path("told")) && readFileSync(path("told")).length;
  await expect.poll(told).toBe(count);
  await expect.poll(() => service.requests.length).toBe(atOnce);

  service.answers = [];
  service.hangUp();
  const sent = async () => (await json("inbox")).slice(0, count).map((it) => it.delivery[3]?.sent);
  await expect.poll(sent).toEqual(Array(count).fill(true));
  expect(await device()).toMatchObject({ push: true, push_problem: null });
});

test("a request that is over is not tried again", async () => {
  service.answers = ["hang"];
  const answer = await ask();
  await expect.poll(() => service.requests.length).toBe(1);
  const [request] = await json("inbox");
  await answer();
  await expect.poll(async () => (await json("inbox")).map((it) => it.id)).not.toContain(request.id);
  service.hangUp();
  await expect
    .poll(() => outcome(request))
    .toMatchObject({ reason: expect.stringContaining("answered") });
  expect(service.requests).toHaveLength(1);
});

test("ntfy and a webhook get it too", async () => {
  const withPassword = service.url.replace("//", "//me:secret@");
  configure(`[notifications]\nntfy = "${withPassword}/topic"\nwebhook = "${service.url}/hook"`);
  const pane = (await run("new")).trim();
  await run(`notify --pane ${pane} 'Tests & checks ✓' 'all 12 pass'`);
  await expect.poll(() => service.requests.length).toBe(3);
  const [[ntfy], [hook]] = [service.received("/topic"), service.received("/hook")];
  const link = `http://127.0.0.1:7341/#/${pane}`;
  expect(Object.fromEntries(new URL(ntfy.url, service.url).searchParams)).toEqual({
    title: "Tests & checks ✓",
    priority: "default",
    click: link,
  });
  expect([ntfy.body.toString(), ntfy.headers.authorization]).toEqual([
    "all 12 pass",
    `Basic ${btoa("me:secret")}`,
  ]);
  expect(JSON.parse(hook.body)).toMatchObject({ pane, kind: "message", body: "all 12 pass", link });

  const { id } = await json("notify alone");
  const links = () => service.received("/hook").map((it) => JSON.parse(it.body).link);
  await expect.poll(links).toEqual([link, `http://127.0.0.1:7341/#/message/${id}`]);
});

test("a request is withdrawn, also by a server that did not send it", async () => {
  configure(
    `[notifications]\nntfy = "${service.url}/topic?auth=x"\nwebhook = "${service.url}/hook"`,
  );
  const answer = await ask();
  await expect.poll(async () => (await json("inbox"))[0]?.delivery[3]?.sent).toBe(true);
  await killServer();
  await run("server start");
  await answer();
  await expect.poll(() => service.requests.length).toBe(5);
  const [request, withdrawal] = pushes();
  expect(withdrawal).toMatchObject({ id: request.id, read: true, body: request.title });
  const [published, cleared] = service.received("/topic");
  expect(cleared).toMatchObject({
    method: "PUT",
    url: `/topic/${published.headers["x-sequence-id"]}/clear?auth=x`,
  });

  // A browser that is sent no withdrawal learns of it from the next push.
  await run("notify next");
  await expect.poll(() => pushes()[2]?.withdrawn).toContain(request.id);
});
