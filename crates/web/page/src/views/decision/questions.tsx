import type { JSX } from "preact";
import { useId } from "preact/hooks";
import type { Question, QuestionAnswer, QuestionOption } from "../../protocol";
import type { Answering, Attempt } from "../../state/answers";

/** One option is then the whole answer. */
export function takesOneTap(questions: Question[]): boolean {
  return questions.length === 1 && !questions[0]?.takes_several;
}

/** There are none until each question has its answer. */
export function answersTo(questions: Question[], attempt: Attempt): QuestionAnswer[] | undefined {
  const answers = questions.map(({ takes_several }, index) => {
    const { options = [], text } = attempt.answers[index] ?? {};
    // Words that an option has replaced stay in their field, and are not sent.
    const counts = text?.trim() && (takes_several || options.length === 0);
    return { options, text: counts ? text : null };
  });
  return answers.every((it) => it.options.length > 0 || it.text) ? answers : undefined;
}

interface Props {
  questions: Question[];
  /** They can be answered from here. */
  isOpen: boolean;
  answering: Answering;
}

export function Questions(props: Props): JSX.Element {
  return (
    <>
      {props.questions.map((it, index) => (
        <OneQuestion key={index} question={it} index={index} {...props} />
      ))}
    </>
  );
}

function OneQuestion(props: Props & { question: Question; index: number }): JSX.Element {
  const { question, index, questions, isOpen } = props;
  const { attempt, isReady, change, reply } = props.answering;
  const { options = [], text } = attempt.answers[index] ?? {};
  const { takes_several } = question;
  const name = useId();
  const set = (answer: QuestionAnswer) =>
    change({ answers: { ...attempt.answers, [index]: { options, text, ...answer } } });
  const toggled = (label: string) =>
    options.includes(label) ? options.filter((it) => it !== label) : [...options, label];

  const option = ({ label, description }: QuestionOption, number: number) => {
    const id = `${name}-${number}`;
    const described = description && <small id={id}>{description}</small>;
    const control = { "aria-describedby": description ? id : undefined, disabled: !isReady };
    return takesOneTap(questions) ? (
      <div class="one-tap">
        <button
          {...control}
          aria-disabled={attempt.isSending}
          onClick={() => reply({ answers: [{ options: [label] }] })}
        >
          {label}
        </button>
        {described}
      </div>
    ) : (
      <label class="option">
        <input
          {...control}
          type={takes_several ? "checkbox" : "radio"}
          name={name}
          aria-label={label}
          checked={options.includes(label)}
          onChange={() => set({ options: takes_several ? toggled(label) : [label] })}
        />
        <span class="described">
          {label} {described}
        </span>
      </label>
    );
  };
  return (
    <fieldset disabled={!isOpen}>
      <legend class="verbatim">
        {question.header && <small>{question.header}: </small>}
        {question.question}
        {takes_several && <small> (choose any)</small>}
      </legend>
      {question.options.map(option)}
      {question.takes_text && isOpen && (
        <input
          aria-label="Your own words"
          placeholder="Your own words"
          value={text ?? ""}
          onInput={(event) =>
            set({ text: event.currentTarget.value, options: takes_several ? options : [] })
          }
        />
      )}
    </fieldset>
  );
}
