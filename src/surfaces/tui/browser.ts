import { autocomplete, intro, isCancel, log, select, text } from "@clack/prompts";
import { topics } from "../../commands/registry.js";
import { badUsage } from "../../core/problems.js";
import { clip, oneLine, shellWord } from "../../core/text.js";
import { type Command, flagOf, spelling } from "../../runtime/command.js";
import type { Context, Suggestion } from "../../runtime/context.js";
import { wrap } from "../cli/overview.js";
import { type Field, fieldsOf } from "../cli/flags.js";
import { painterFor } from "../cli/layout.js";
import { route } from "../cli/route.js";
import { loadCommand } from "../cli/run.js";
import { overlayCommands, overlayNames, valuesFor } from "../cli/values.js";
import { splitWords } from "../cli/words.js";

const OWN_SCREEN = "\u001b[?1049h";
const USUAL_SCREEN = "\u001b[?1049l";
const CLEAR = "\u001b[H\u001b[2J";

/** A command of t3's or of an overlay's. `given` is what choosing it fills in. */
interface Item {
  label: string;
  topic: string;
  summary: string;
  name: string;
  given: Answers;
}

/** The words for each input. A flag that takes no value has one empty word. */
type Answers = Record<string, string[]>;

const unset = { choices: [], many: false, required: false, fallback: undefined };
const overlayField: Field = { ...unset, key: "overlay", type: "string", about: "When the directory does not tell" };
const jsonField: Field = { ...unset, key: "json", type: "boolean", about: "Print one JSON value" };

async function listItems(context: Context): Promise<Item[]> {
  const items: Item[] = Object.entries(topics).flatMap(([topic, commands]) =>
    Object.entries(commands).map(([name, { summary }]) => ({ label: name, topic, summary, name, given: {} })),
  );
  for (const { word: overlay } of await overlayNames(context))
    for (const { word, about } of await overlayCommands(context, overlay)) {
      const given = { name: [word], overlay: [overlay] };
      const label = oneLine(`${overlay} ${word}`);
      items.push({ label, topic: "Overlays", summary: oneLine(about), name: "overlay run", given });
    }
  return items.filter(({ name }) => name !== "ui");
}

/** Those that have every word, with the closest names first. */
function search(items: Item[], query: string): Item[] {
  const wanted = query.trim().toLowerCase();
  const hasAll = (words: string) => wanted.split(/\s+/).every((word) => words.toLowerCase().includes(word));
  const rank = ({ label }: Item) => [label === wanted, label.startsWith(wanted), hasAll(label), true].indexOf(true);
  return items
    .filter(({ label, topic, summary }) => hasAll(`${label} ${topic} ${summary}`))
    .sort((one, other) => rank(one) - rank(other));
}

function argvOf(name: string, { positional = [] }: Command, answers: Answers): string[] {
  const values = positional.flatMap((key) => answers[key] ?? []);
  const flags = Object.entries(answers)
    .filter(([key]) => !positional.includes(key))
    .flatMap(([key, words]) => words.map((word) => flagOf(key) + (word && `=${word}`)));
  // A value that looks like a flag, or like more of the command's name, has to stay a value.
  const words = name.split(" ");
  const needsFence = values.some((word) => word.startsWith("-")) || route([...words, ...values]).name !== name;
  return [...words, ...(needsFence ? [...flags, "--", ...values] : [...values, ...flags])];
}

const commandLine = (argv: string[]) => ["t3", ...argv.map(shellWord)].join(" ");

/** Gives the arguments of the command that a person chose and filled in. Undefined if they left. */
export async function browse(context: Context): Promise<string[] | undefined> {
  const streams = context.streams?.();
  if (!streams?.stdin.isTTY || !streams.stderr.isTTY)
    throw badUsage("no_terminal", "t3 ui needs a terminal.", "t3 capabilities lists every command.");
  const { stdin, stderr } = streams;
  // The prompts take Esc and Ctrl-C alike for going back, but Ctrl-C should leave.
  const leaving = new AbortController();
  const leave = () => leaving.abort();
  const onKey = (key?: string) => key === "\u0003" && queueMicrotask(leave);
  const terminal = { input: stdin, output: stderr, signal: leaving.signal };
  const paint = painterFor(stderr, context.env);
  const fit = (line: string) => clip(line, Math.max(20, (stderr.columns || 80) - 10));

  function newPage(title: string, about = "") {
    stderr.write(CLEAR);
    intro(paint("bold", title), terminal);
    if (about) log.message(wrap(about, Math.min(100, stderr.columns || 80) - 5), terminal);
  }

  async function chooseItem(items: Item[]): Promise<Item | undefined> {
    newPage("teatree");
    const [topicWidth, labelWidth] = [Math.max(...items.map(({ topic }) => topic.length)), 22];
    const choice = await autocomplete<string>({
      message: "Which command? Esc leaves.",
      // The list keeps the cursor on a value that it has seen. New values put it back on the best match.
      options() {
        return search(items, this.userInput).map((item) => ({
          value: `${items.indexOf(item)} ${this.userInput}`,
          label: fit(`${item.topic.padEnd(topicWidth)}  ${item.label.padEnd(labelWidth)}  ${item.summary}`),
        }));
      },
      validate: (value) => (value ? undefined : "Try another word."),
      ...terminal,
    });
    return isCancel(choice) ? undefined : items[Number.parseInt(choice)];
  }

  /** Undefined if they go back. */
  async function askFor(label: string, field: Field, known: Suggestion[], now: string[]) {
    const message = `${label}: ${field.about}`;
    if (known.length > 0) {
      const options = [
        ...known.map(({ word, about }) => ({ value: [word], label: fit(oneLine(`${word} ${about}`)) })),
        ...(field.choices.length > 0 ? [] : [{ value: null, label: "Something else…" }]),
        ...(field.required ? [] : [{ value: [], label: "Leave it out" }]),
      ];
      const choice = await select<string[] | null>({ message, options, ...terminal });
      if (isCancel(choice)) return undefined;
      if (choice) return field.many && choice.length > 0 ? [...new Set([...now, ...choice])] : choice;
    }
    const answer = await text({
      message: field.many ? `${message} (several: quote any that has a space)` : message,
      initialValue: field.many ? now.map(shellWord).join(" ") : (now[0] ?? ""),
      validate(typed = "") {
        if (!typed.trim()) return field.required ? "It is needed." : undefined;
        return field.type === "number" && !field.many && Number.isNaN(Number(typed)) ? "Type a number." : undefined;
      },
      ...terminal,
    });
    return isCancel(answer) ? undefined : (field.many ? splitWords(answer) : [answer]).filter(Boolean);
  }

  async function fillIn({ name, summary, given }: Item): Promise<string[] | undefined> {
    const command = await loadCommand(name);
    const { positionals, flags } = fieldsOf(command);
    const fields = [...positionals, ...flags, overlayField, jsonField];
    const answers: Answers = { ...(context.overlay && { overlay: [context.overlay.name] }), ...given };
    const showPage = () => newPage(`t3 ${name}`, `${summary}. ${command.details ?? ""}`);

    async function edit(field: Field): Promise<boolean> {
      const now = answers[field.key] ?? [];
      const soFar = Object.fromEntries(Object.entries(answers).map(([key, [first]]) => [key, first]));
      const known = field === overlayField ? await overlayNames(context) : await valuesFor(context, name, field, soFar);
      showPage();
      const words =
        field.type === "boolean" || field.type === "switch"
          ? [""].slice(now.length)
          : await askFor(spelling(command, field.key), field, known, now);
      if (words) answers[field.key] = words;
      return words !== undefined;
    }

    for (const field of fields) if (field.required && !(await edit(field))) return undefined;
    for (;;) {
      const argv = argvOf(name, command, answers);
      const width = Math.max(...fields.map(({ key }) => key.length)) + 4;
      const options = fields.map((field) => ({
        value: field,
        label: fit(`${spelling(command, field.key).padEnd(width)}${field.about}`),
      }));
      showPage();
      const choice = await select<Field | "run">({
        message: `${paint("bold", commandLine(argv))}  ${paint("dim", "Esc goes back.")}`,
        options: [{ value: "run", label: "Run it" }, ...options],
        maxItems: 12,
        ...terminal,
      });
      if (isCancel(choice)) return undefined;
      if (choice === "run") return argv;
      await edit(choice);
    }
  }

  const items = await listItems(context);
  let argv: string[] | undefined;
  context.signal.addEventListener("abort", leave);
  stdin.on("keypress", onKey);
  stderr.write(OWN_SCREEN);
  try {
    for (let item; !argv && !leaving.signal.aborted && (item = await chooseItem(items));) argv = await fillIn(item);
  } finally {
    stderr.write(USUAL_SCREEN);
    stdin.off("keypress", onKey);
  }
  if (argv) stderr.write(`${paint("bold", commandLine(argv))}\n`);
  return argv;
}
