// A push service, an ntfy server and a webhook in one, which answers as a test tells it to.
import { execSync } from "node:child_process";
import { createECDH, randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { buffer } from "node:stream/consumers";
import type { Page } from "@playwright/test";
import ece from "http_ece";
import { WebSocketServer } from "ws";
import { instance, path, run } from "./harness";

export class PushService {
  url = "";
  requests = [];
  /** A status or "hang" for each of the next requests. Those after them are accepted. */
  answers: (number | "hang")[] = [];
  /** Takes an accepted push to the browser. */
  forward: ((request) => unknown) | null = null;
  readonly #key = createECDH("prime256v1");
  readonly #secret = randomBytes(16);
  #server;
  #firefox;
  #toFirefox;

  /** Rekindle's server is started anew, so that it trusts this one's certificate. */
  async start() {
    const [cert, key] = [path("push-cert.pem"), path("push-key.pem")];
    const extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    execSync(
      `openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=push ${extensions} -out ${cert} -keyout ${key}`,
      { stdio: "ignore" },
    );
    const tls = { cert: readFileSync(cert), key: readFileSync(key) };
    this.#server = createServer(tls, (request, response) => this.#answer(request, response));
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `https://127.0.0.1:${this.#server.address().port}`;
    this.#key.generateKeys();
    this.#firefox = new WebSocketServer({ host: "127.0.0.1", port: 7342 });
    this.#firefox.on("connection", (socket) => this.#talkToFirefox(socket));
    instance.env.SSL_CERT_FILE = cert;
    await run("server stop").catch(() => "it was not running");
    await run("server start");
  }

  stop() {
    this.#server.close().closeAllConnections();
    this.#firefox.close();
    for (const socket of this.#firefox.clients) socket.terminate();
  }

  reset() {
    this.hangUp();
    [this.requests, this.answers, this.forward] = [[], [], null];
  }

  hangUp() {
    this.#server.closeAllConnections();
  }

  received(start: string) {
    return this.requests.filter((it) => it.url.startsWith(start));
  }

  /** One whose keys are the service's own, so that it can read what is pushed. */
  get subscription() {
    const [p256dh, auth] = [this.#key.getPublicKey(), this.#secret].map((it) =>
      it.toString("base64url"),
    );
    return { endpoint: `${this.url}/push`, keys: { p256dh, auth } };
  }

  decrypt({ body }) {
    const keys = { version: "aes128gcm", privateKey: this.#key, authSecret: this.#secret };
    return JSON.parse(ece.decrypt(body, keys));
  }

  /** Firefox really subscribes here. Chromium knows only Google's service, so its part is played. */
  async serve(page: Page, browserName: string) {
    await page.context().grantPermissions(["notifications"]);
    if (browserName === "firefox") this.forward = (request) => this.#toFirefox(request);
    else await this.#playChromium(page);
  }

  async #answer(request, response) {
    const { method, url, headers } = request;
    const received = { method, url, headers, body: await buffer(request) };
    this.requests.push(received);
    const answer = this.answers.shift() ?? 201;
    if (answer === "hang") return;
    response.writeHead(answer).end();
    if (answer === 201 && url.startsWith("/push")) this.forward?.(received);
  }

  #talkToFirefox(socket) {
    const send = (message) => socket.send(JSON.stringify(message));
    socket.on("message", (data) => {
      const { messageType, channelID, uaid = randomUUID() } = JSON.parse(data);
      const pushEndpoint = `${this.url}/push/${channelID}`;
      if (["hello", "register", "unregister"].includes(messageType))
        send({ messageType, status: 200, uaid, use_webpush: true, channelID, pushEndpoint });
    });
    this.#toFirefox = ({ url, body }) =>
      send({
        messageType: "notification",
        channelID: url.split("/").at(-1),
        version: randomUUID(),
        headers: { encoding: "aes128gcm" },
        data: body.toString("base64url"),
      });
  }

  async #playChromium(page: Page) {
    await page.addInitScript((given) => {
      const unsubscribe = async () => sessionStorage.removeItem("subscribed");
      const current = () => (sessionStorage.subscribed ? { ...given, unsubscribe } : null);
      PushManager.prototype.getSubscription = async () => current();
      PushManager.prototype.subscribe = async () => {
        sessionStorage.subscribed = true;
        return current();
      };
    }, this.subscription);
    const tools = await page.context().newCDPSession(page);
    let worker;
    tools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [first] }) => {
      if (first) worker = { origin: first.scopeURL, registrationId: first.registrationId };
    });
    await tools.send("ServiceWorker.enable");
    this.forward = (request) =>
      tools
        .send("ServiceWorker.deliverPushMessage", {
          ...worker,
          data: JSON.stringify(this.decrypt(request)),
        })
        .catch(() => "the test has ended");
  }
}
