import { execSync } from "node:child_process";
import { createECDH, createPublicKey, randomBytes, verify } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { expect } from "@playwright/test";
import ece from "http_ece";
import {
  attach,
  button,
  CLAUDE,
  expectUsable,
  instance,
  json,
  open,
  pair,
  path,
  run,
  test,
} from "./harness";

/** A push service, an ntfy server and a webhook in one, with the browser's keys. */
const receiver = {
  url: "",
  requests: [],
  statuses: [],
  key: createECDH("prime256v1"),
  secret: randomBytes(16),
};
const received = (start) => receiver.requests.filter((it) => it.url.startsWith(start));
const decrypted = ({ body }) =>
  JSON.parse(
    ece.decrypt(body, {
      version: "aes128gcm",
      privateKey: receiver.key,
      authSecret: receiver.secret,
    }),
  );
const configure = (lines) =>
  writeFileSync(path("rekindle/config/config.toml"), `[notifications]\n${lines}`);

test.beforeAll(async () => {
  const [cert, key] = [path("cert.pem"), path("key.pem")];
  const extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
  execSync(
    `openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=push ${extensions} -out ${cert} -keyout ${key}`,
    { stdio: "ignore" },
  );
  instance.env.SSL_CERT_FILE = cert;
  const server = createServer(
    { cert: readFileSync(cert), key: readFileSync(key) },
    async (request, response) => {
      receiver.requests.push({
        url: request.url,
        headers: request.headers,
        body: await buffer(request),
      });
      response.writeHead(receiver.statuses.shift() ?? 201).end();
    },
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  receiver.url = `https://127.0.0.1:${server.address().port}`;
  receiver.key.generateKeys();
  await run("server start");
});

/** Chromium's own push service is on the internet, so the receiver takes its place. */
async function turnOn(page) {
  const keys = {
    p256dh: receiver.key.getPublicKey("base64url"),
    auth: receiver.secret.toString("base64url"),
  };
  await page.context().grantPermissions(["notifications"]);
  await page.addInitScript(
    (subscription) => {
      PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
        window.serverKey = applicationServerKey;
        return subscription;
      };
    },
    { endpoint: `${receiver.url}/push`, keys },
  );
  const paired = await pair(page);
  await page.getByRole("link", { name: "Settings" }).click();
  await button(page, "Turn notifications on").click();
  await expect(button(page, "Turn notifications off")).toBeVisible();
  receiver.requests = [];
  return { ...paired, keys, serverKey: await page.evaluate(() => window.serverKey) };
}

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
  expect(JSON.parse(Buffer.from(signed.split(".")[1], "base64url")).aud).toBe(receiver.url);
}

test("blocked, done and failed each make one push, despite an idle client and an open page", async ({
  page,
}) => {
  configure("away_after = 2");
  await run(`new --name ui -- ${CLAUDE}`);
  const { serverKey, url } = await turnOn(page);
  await expectUsable(page, "settings");
  await open(page, "ui");
  await button(page, "Terminal").click();
  const desktop = attach("ui", 100);
  await expect.poll(async () => (await json("show ui")).size.cols).toBe(100);

  await run("prompt ui '%run touch it'");
  await expect.poll(() => received("/push").length).toBe(1);
  await run("answer ui allow");
  await expect.poll(() => received("/push").length).toBe(2);
  await run("prompt ui '%error 400'");
  await expect.poll(() => received("/push").length).toBe(3);
  const pushes = received("/push");
  expect(pushes.map((it) => decrypted(it).kind)).toEqual(["blocked", "done", "failed"]);
  expect(decrypted(pushes[0])).toMatchObject({
    title: "ui needs permission",
    body: "approve Bash: touch it",
  });
  expect(pushes[0].headers).toMatchObject({ urgency: "high", "content-encoding": "aes128gcm" });
  expectSignedBy(serverKey, pushes[0]);

  const tools = await page.context().newCDPSession(page);
  const registered = once(tools, "ServiceWorker.workerRegistrationUpdated");
  await tools.send("ServiceWorker.enable");
  const [
    {
      registrations: [{ registrationId }],
    },
  ] = await registered;
  await tools.send("ServiceWorker.deliverPushMessage", {
    origin: url,
    registrationId,
    data: JSON.stringify(decrypted(pushes[0])),
  });
  const shown = () =>
    page.evaluate(async () =>
      (await (await navigator.serviceWorker.ready).getNotifications()).map((it) => [
        it.title,
        it.data,
      ]),
    );
  await expect.poll(shown).toEqual([["ui needs permission", "/#/p1"]]);

  // One that is held back says why.
  configure("away_after = 600");
  await run("prompt ui hello --wait");
  await expect.poll(() => run("explain ui")).toContain("someone was looking at the pane");
  expect(received("/push")).toHaveLength(3);
  desktop.kill();
});

test("a push is tried again, and a subscription that has ended is forgotten", async ({ page }) => {
  const { url, token, keys } = await turnOn(page);
  const local = { headers: { authorization: `Bearer ${token}` }, data: { endpoint: url, keys } };
  expect((await page.request.put(`${url}/api/push`, local)).status()).toBe(400);
  receiver.statuses = [503, 201, 410];
  await run("notify first");
  await expect.poll(() => received("/push").length).toBe(2);
  await run("notify second");
  await expect.poll(() => json("web devices")).toMatchObject([{ push: false }]);
  const outcomes = async () => (await json("inbox")).map((it) => it.delivery.at(-1));
  await expect
    .poll(outcomes)
    .toMatchObject([{ reason: expect.stringContaining("410") }, { channel: "phone", sent: true }]);
});

test("ntfy and a webhook get it too", async () => {
  const withPassword = receiver.url.replace("//", "//me:secret@");
  configure(`ntfy = "${withPassword}/topic"\nwebhook = "${receiver.url}/hook"`);
  const pane = (await run("new")).trim();
  await run(`notify --pane ${pane} 'Tests & checks ✓' 'all 12 pass'`);
  await expect.poll(() => [received("/topic").length, received("/hook").length]).toEqual([1, 1]);
  const [[ntfy], [hook]] = [received("/topic"), received("/hook")];
  const link = `http://127.0.0.1:7341/#/${pane}`;
  expect(Object.fromEntries(new URL(ntfy.url, receiver.url).searchParams)).toEqual({
    title: "Tests & checks ✓",
    priority: "default",
    click: link,
  });
  expect([ntfy.body.toString(), ntfy.headers.authorization]).toEqual([
    "all 12 pass",
    `Basic ${btoa("me:secret")}`,
  ]);
  expect(JSON.parse(hook.body)).toMatchObject({ pane, kind: "message", body: "all 12 pass", link });
});
