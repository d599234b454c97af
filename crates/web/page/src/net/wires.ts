// The two ways to hold a connection open. Each makes one attempt, and lasts until `until` aborts.
import type { Error as Problem, FromDevice, ToDevice } from "../protocol";
import { requestAs } from "./api";

export interface Attempt {
  path: string;
  token: string;
  until: AbortSignal;
  hear: (message: ToDevice) => void;
  hangUp: () => void;
}

/** Returns what sends on the connection. A message that comes before that is open is dropped. */
export type Wire = (attempt: Attempt) => (message: FromDevice) => void;

export const webSocket: Wire = ({ path, token, until, hear, hangUp }) => {
  const url = `${location.origin.replace("http", "ws")}/api/${path}`;
  const socket = new WebSocket(url, ["rekindle", `token.${token}`]);
  const parse = ({ data }: MessageEvent<string>) => hear(JSON.parse(data) as ToDevice);
  socket.addEventListener("message", parse, { signal: until });
  socket.addEventListener("close", hangUp, { signal: until });
  until.addEventListener("abort", () => socket.close());
  return (message) => {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  };
};

/** Plain HTTP, because iOS opens no WebSocket under a certificate that was accepted by hand. */
export const stream: Wire = ({ path, token, until, hear, hangUp }) => {
  let name: string | null = null;
  const waiting: FromDevice[] = [];
  let isPosting = false;

  // Requests may overtake each other, so only one is under way at a time.
  const post = async (to: string) => {
    if (isPosting) return;
    isPosting = true;
    do await requestAs(token, "POST", `stream/${to}`, waiting.splice(0), until);
    while (waiting.length > 0);
    isPosting = false;
  };
  const send = (...messages: FromDevice[]) => {
    if (name === null) return;
    waiting.push(...messages);
    post(name).catch(hangUp);
  };
  const read = async () => {
    const headers = { accept: "text/event-stream", authorization: `Bearer ${token}` };
    const response = await fetch(`/api/${path}`, { headers, cache: "no-store", signal: until });
    name = response.headers.get("rekindle-stream");
    if (name === null || !response.body) {
      const { error } = (await response.json()) as { error: Problem };
      hear({ type: "error", error });
      return;
    }
    for await (const data of eventsOf(response.body)) {
      const message = JSON.parse(data) as ToDevice;
      // A post with nothing in it tells the server that the device is still there.
      if (message.type === "beat") send();
      hear(message);
    }
  };
  read().then(hangUp, hangUp);
  return send;
};

/** `EventSource` cannot send a token. The server gives each event one line of data. */
async function* eventsOf(body: ReadableStream<BufferSource>): AsyncGenerator<string> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop() ?? "";
    yield* events.map((it) => it.slice("data: ".length));
  }
}
