// Reports oh-my-pi's requests and questions, and closes them when they are answered from outside.
// No event carries a dialog's words or takes an answer, so the functions that open one are wrapped.

import { randomUUID } from "node:crypto";

import type { Answer, Report } from "../hook.ts";

interface Options {
  signal?: AbortSignal;
}

interface Question {
  id: string;
}

export interface Dialogs {
  select: (title: string, choices: unknown[], options?: Options) => Promise<string | undefined>;
  askDialog?: (questions: Question[], options?: Options) => Promise<object | undefined>;
}

interface Request<Result> {
  event: string;
  fields: object;
  show(signal: AbortSignal): Promise<Result>;
  /** What the dialog would return for this answer, or nothing if it offers none such. */
  resultOf(answer: Answer): { result: Result } | undefined;
}

/** A tool's call that is about to be put to the user. */
export interface Call {
  name: string;
  input: unknown;
}

const APPROVAL = /^Allow tool: (?<tool>.*)\n?(?<details>[^]*)/;

/** The dialog cuts a call's input or leaves it out, so that is taken from `awaited`. */
export function watchDialogs(dialogs: Dialogs, awaited: Map<string, Call>, report: Report): void {
  const { select, askDialog } = dialogs;

  dialogs.select = async (title, choices, options) => {
    const { tool, details } = APPROVAL.exec(title)?.groups ?? {};
    if (!tool || choices.join() !== "Approve,Deny") return select(title, choices, options);
    const [id = "", call] = [...awaited].find(([, { name }]) => name === tool) ?? [];
    awaited.delete(id);
    const known = call?.input ? { tool_input: call.input } : { allows: false };
    const result = await decide<string | Error | undefined>(report, options, {
      event: "PermissionRequest",
      fields: { tool_name: tool, text: details, takes: ["reason"], ...known },
      show: (signal) => select(title, choices, { ...options, signal }),
      resultOf: ({ choice, reason }) => {
        if (reason) return { result: new Error(`The user denied this call, and said: ${reason}`) };
        const result = { allow: "Approve", deny: "Deny" }[choice];
        return result ? { result } : undefined;
      },
    });
    // What a dialog throws is given to the model as the tool's result.
    if (result instanceof Error) throw result;
    return result;
  };

  if (!askDialog) return;
  dialogs.askDialog = (questions, options) =>
    decide(report, options, {
      event: "Question",
      fields: { tool_input: { questions }, takes: ["answers"] },
      show: (signal) => askDialog(questions, { ...options, signal }),
      resultOf: ({ answers }) => {
        if (!answers) return { result: undefined };
        const results = answers.map(({ options, text }, index) => ({
          id: questions[index]?.id,
          selectedOptions: options,
          customInput: text ?? undefined,
        }));
        return { result: { kind: "submit", results } };
      },
    });
}

/** Shows the dialog, and returns the first answer, from the terminal or from outside. */
async function decide<Result>(
  report: Report,
  options: Options | undefined,
  request: Request<Result>,
): Promise<Result> {
  const [dialog, hook] = [new AbortController(), new AbortController()];
  const id = { request_id: randomUUID() };
  let outside: { result: Result } | undefined;
  const onAnswer = (answer: Answer) => {
    outside ??= request.resultOf(answer);
    if (outside) dialog.abort();
  };
  void report(request.event, { ...id, ...request.fields }, { signal: hook.signal, onAnswer });
  try {
    const signals = [dialog.signal, options?.signal ?? []].flat();
    const result = await request.show(AbortSignal.any(signals));
    return outside ? outside.result : result;
  } finally {
    void report("Replied", id).then(() => hook.abort());
  }
}
