import { execSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { connect } from "node:tls";
import { expect } from "@playwright/test";
import { button, expectUsable, json, open, pair, path, run, test } from "./harness";

const UPGRADE = {
  connection: "upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": `${"A".repeat(22)}==`,
};

/** The status of the reply to a line such as `GET /`, with no browser to keep it honest. */
function status(url, line, headers = {}, body = {}) {
  const [method, path] = line.split(" ");
  return new Promise((resolve, reject) => {
    const options = {
      method,
      path,
      agent: false,
      headers: { "content-type": "application/json", ...headers },
    };
    request(url, options, (response) => resolve(response.resume().statusCode))
      .on("upgrade", (response, socket) => resolve(socket.destroy() && response.statusCode))
      .on("error", reject)
      .end(method.startsWith("P") ? JSON.stringify(body) : undefined);
  });
}

const bearer = (token) => ({ authorization: `Bearer ${token}` });

test("a code is typed, works once, and guessing is stopped", async ({ page, browserName }) => {
  const { url, code, listen } = await json("web");
  expect(listen).toBe("127.0.0.1:7341");
  await page.goto(url);
  await page.getByLabel("Pairing code").fill("wrong");
  await button(page, "Pair").click();
  await expect(page.getByRole("alert")).toContainText("wrong, used or too old");
  await expectUsable(page, "pairing");
  await page.getByLabel("Pairing code").fill(code.toLowerCase());
  await button(page, "Pair").click();
  await expect(page.getByText("No agent is running")).toBeVisible();

  const statuses = [];
  for (let tries = 0; tries < 5; tries++)
    statuses.push(await status(url, "POST /api/pair", {}, { code, name: "" }));
  expect(statuses).toEqual([401, 401, 401, 401, 429]);
  expect(await json("web devices")).toMatchObject([
    {
      name: browserName === "firefox" ? "Firefox on Linux" : "Chrome on Android",
      read_only: false,
    },
  ]);
});

test("only the page and pairing are open, and only to our own names", async ({ page }) => {
  await run("new --name a");
  const urls = [];
  page.on("request", (it) => urls.push(it.url()));
  page.on("websocket", (it) => urls.push(it.url()));
  const { url, token } = await pair(page);
  const routes = [
    "GET /api/session",
    "DELETE /api/session",
    "PATCH /api/session",
    "POST /api/farewell",
    "DELETE /api/farewell",
    "POST /api/push/test",
    "POST /api/stream/1",
    "PUT /api/push",
    "DELETE /api/push",
    "POST /api/call/pane.list",
  ];
  for (const headers of [{}, bearer("A".repeat(43))]) {
    for (const route of routes) expect(await status(url, route, headers), route).toBe(401);
  }
  const own = bearer(token);
  for (const socket of ["GET /api/events", "GET /api/terminal/a"]) {
    expect(await status(url, socket, UPGRADE)).toBe(401);
    expect(await status(url, socket, { accept: "text/event-stream" })).toBe(401);
    expect(await status(url, socket, { ...UPGRADE, ...own, origin: "http://127.0.0.1:1" })).toBe(
      403,
    );
    expect(await status(url, socket, { ...UPGRADE, ...own, origin: url })).toBe(101);
  }
  expect(await status(url, "GET /", { host: "box.example" })).toBe(403);
  const stranger = await page.context().newPage();
  await stranger.goto("http://box.localhost:7341");
  await expect(stranger.getByRole("heading")).toHaveText("Rekindle does not answer to this name");
  await expect(stranger.getByText("rekindle web --url https://box.localhost:7341")).toBeVisible();
  await expectUsable(stranger, "unknown-name");
  const marked = await page.request.get(url, { headers: { host: "a;b$(c)" } });
  expect(await marked.text()).toContain("--url https://NAME");
  for (const method of ["server.stop", "web.pair", "pane.redeem", "agent.install"]) {
    expect(await status(url, `POST /api/call/${method}`, own)).toBe(403);
  }
  for (const file of ["/../state.json", "/%2e%2e/state.json", path("project/README")]) {
    expect(await status(url, `GET ${file}`)).toBe(404);
  }
  expect(await status(url, "POST /api/pair", {}, { code: "x".repeat(9000), name: "" })).toBe(413);
  expect(
    await status(url, "POST /api/call/pane.send", own, { pane: "a", text: "x".repeat(1 << 20) }),
  ).toBe(413);
  const policy = (await page.request.get(url)).headers()["content-security-policy"];
  expect(policy).toMatch(/^default-src 'none'; script-src 'self'/);
  expect(policy).not.toContain("unsafe");

  expect(urls.join()).not.toContain(token);
  expect(execSync(`grep -rlFe ${token} ${path("rekindle/state")} || true`).toString()).toBe("");

  await run("web --url https://box.example");
  const proxied = { ...own, host: "box.example", origin: "https://box.example" };
  expect(await status(url, "POST /api/call/pane.list", proxied)).toBe(200);
  await run("web --listen 7341");
});

test("a read-only device looks, and can change nothing", async ({ page }) => {
  await run("new --name a -- sh -c", "echo ready; exec cat");
  await run("notify --pane a news");
  const { url, token } = await pair(page, "--read-only");
  await expect(page.getByRole("link", { name: "New agent" })).toHaveCount(0);
  await open(page, "a");
  await expect(page.locator(".xterm-rows")).toContainText("ready");
  await expect(page.getByRole("button")).toHaveText(["Terminal", "Diff", "History as text"]);
  expect(
    await status(url, "POST /api/call/pane.send", bearer(token), { pane: "a", text: "x" }),
  ).toBe(403);
  const refusal = await page.evaluate(
    (token) =>
      new Promise((resolve) => {
        const socket = new WebSocket(`ws://${location.host}/api/terminal/a`, [
          "rekindle",
          `token.${token}`,
        ]);
        socket.onopen = () => socket.send(JSON.stringify({ type: "input", text: "x" }));
        socket.onmessage = ({ data }) =>
          JSON.parse(data).error && resolve(JSON.parse(data).error.code);
      }),
    token,
  );
  expect(refusal).toBe("forbidden");
  const stream = await fetch(`${url}/api/terminal/a`, {
    headers: { ...bearer(token), accept: "text/event-stream" },
  });
  const posting = `POST /api/stream/${stream.headers.get("rekindle-stream")}`;
  await status(url, posting, bearer(token), [{ type: "input", text: "x" }]);
  expect(await stream.text()).toContain('"code":"forbidden"');
  expect(await status(url, "PATCH /api/session", bearer(token), { name: "x" })).toBe(403);
  expect((await run("read a")).trim()).toBe("ready");
  expect(await json("inbox")).toHaveLength(1);
  const elsewhere = { headers: bearer(token), data: { env: { PATH: path("nowhere") } } };
  const { result } = await (
    await page.request.post(`${url}/api/call/agent.list`, elsewhere)
  ).json();
  expect(result.find((it) => it.name === "claude").executable).toContain(path("bin"));
});

test("a revoked device is cut off at once, also where it waits", async ({ page }) => {
  await run("new --name a");
  const { url, token } = await pair(page);
  await page.getByRole("link", { name: "New agent" }).click();
  await page.getByLabel("Flags").fill("--api-key PELICAN");
  await open(page, "a");
  const { version } = (
    await (
      await page.request.post(`${url}/api/call/chat.read`, {
        headers: bearer(token),
        data: { pane: "a" },
      })
    ).json()
  ).result;
  const waiting = status(url, "POST /api/call/chat.read", bearer(token), {
    pane: "a",
    changed_since: version,
  });
  await expect(page.locator(".xterm-rows")).toContainText("$");
  // The page would close its own sockets, so this one is left to the server.
  const bystander = await page.context().newPage();
  await bystander.goto(`${url}/icon.svg`);
  await bystander.evaluate(
    (token) =>
      new Promise((resolve) => {
        window.socket = new WebSocket(`ws://${location.host}/api/terminal/a`, [
          "rekindle",
          `token.${token}`,
        ]);
        window.socket.onmessage = resolve;
      }),
    token,
  );
  await run("web revoke", (await json("web devices"))[0].name);
  await expect
    .poll(() => bystander.evaluate(() => window.socket.readyState === WebSocket.CLOSED))
    .toBe(true);
  await expect(
    page.getByRole("heading", { name: "This device is no longer paired" }),
  ).toBeVisible();
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain("PELICAN");
  expect(await waiting).toBe(401);
  expect(await status(url, "GET /api/session", bearer(token))).toBe(401);
  await expect(run("web revoke dev99")).rejects.toThrow("there is no device");
});

test("it stays on until it is turned off, and keeps settings that work", async ({ page }) => {
  const { url, token } = await pair(page);
  await expect(run("web --listen 192.0.2.1")).rejects.toThrow("cannot listen on 192.0.2.1:7341");
  await run("server restart");
  expect(await status(url, "GET /api/session", bearer(token))).toBe(200);
  await run("web off");
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  await run("server restart");
  await expect(status(url, "GET /")).rejects.toThrow("ECONNREFUSED");
  await run("web");
  await expect(page.getByText("Reconnecting…")).toBeHidden();
});

test("any other address means TLS, with our certificate or the user's", async ({ browser }) => {
  const served = () =>
    new Promise((resolve) => {
      const socket = connect({ host: "127.0.0.1", port: 7341, rejectUnauthorized: false }, () => {
        resolve(socket.getPeerCertificate().fingerprint256);
        socket.destroy();
      });
    });
  // The test's network has nothing but loopback.
  const flags = "--listen 0.0.0.0 --url https://127.0.0.1:7341";
  const { fingerprint } = await json(`web ${flags}`);
  await run("server restart");
  expect(await served()).toBe(fingerprint);
  await expect(status("http://127.0.0.1:7341", "GET /")).rejects.toThrow();
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  await pair(page);
  await expect(page.getByText("No agent is running")).toBeVisible();

  const [cert, key] = [path("cert.pem"), path("key.pem")];
  execSync(`openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=box -out ${cert} -keyout ${key}`, {
    stdio: "ignore",
  });
  await expect(run(`web ${flags} --cert ${cert} --key ${cert}`)).rejects.toThrow(
    "its key is not in PEM",
  );
  await run(`web ${flags} --cert ${cert} --key ${key}`);
  expect(await served()).toBe(new X509Certificate(readFileSync(cert)).fingerprint256);
});
