import { shellWord } from "../text.js";
import { UNKNOWN } from "./expand.js";
import { hasFlag, readOptions, valuesOf } from "./options.js";
import { fork, MAX_TURNS, pathFrom, type Scope, splitAssignment, type Tracer } from "./scope.js";
import type { Wrapper } from "./wrappers.js";

// Programs whose work is to start others. Each gives what it prints.

const isAssignment = (word = "") => /^\w+=/.test(word);

export function runWrapper(
  name: string,
  wrapper: Wrapper,
  args: string[],
  scope: Scope,
  { run, runScript }: Tracer,
): string | undefined {
  const read = (words: string[]) => readOptions(words, wrapper.valued, true);
  const first = read(args);
  if (wrapper.verbs && !wrapper.verbs.includes(first.operands[0] ?? "")) return undefined;
  const second = read(first.operands.slice(wrapper.verbs ? 1 : 0));
  const third = read(second.operands.slice(wrapper.skip));
  const given = (flags = "") => [first, second, third].flatMap((options) => valuesOf(options, flags));
  const words = [...third.operands];
  if (given(wrapper.idle).length > 0) return words[0] ?? "";

  const isBare = name === "env" ? hasFlag(first, "-i --ignore-environment") : ["sudo", "su", "doas"].includes(name);
  const inner = fork(scope, {
    cwd: given(wrapper.chdir).reduce(pathFrom, scope.cwd),
    isBare: scope.isBare || isBare,
  });
  if (name === "env") for (const variable of given("-u --unset")) inner.variables.set(variable, [""]);
  while (isAssignment(words[0])) {
    const [variable, value] = splitAssignment(words.shift() ?? "");
    inner.variables.set(variable, [value]);
  }
  const [text] = given(wrapper.script);
  if (text !== undefined) return runScript([text, ...words.map(shellWord)].join(" "), inner);
  return wrapper.joins ? runScript(words.join(" "), inner) : run(words, inner);
}

export function runShell(args: string[], scope: Scope, { run, runScript }: Tracer): string {
  const dashed = args.map((arg) => arg.replace(/^\+(?=\w+$)/, "-"));
  const options = readOptions(dashed, "-oO --rcfile --init-file", true);
  const [first, ...rest] = options.operands;
  if (hasFlag(options, "-n")) return "";
  if (hasFlag(options, "-c")) return runScript(first ?? "", fork(scope, { args: rest.slice(1) }));
  if (first && first !== "-" && !hasFlag(options, "-s")) return run([pathFrom(scope.cwd, first), ...rest], scope);
  return runScript(scope.stdin, fork(scope, { args: options.operands, stdin: UNKNOWN }));
}

export function runXargs(args: string[], scope: Scope, { run }: Tracer): string {
  const options = readOptions(args, "-adEIJjLnPs ?il --max-args --max-procs --delimiter --arg-file --jobs", true);
  const mark = valuesOf(options, "-I -J -i --replace").map((text) => text || "{}")[0];
  const items = scope.stdin.trim().split(mark ? "\n" : /\s+/);
  const inner = fork(scope, { stdin: UNKNOWN });
  if (!mark) return run([...options.operands, ...items], inner);
  const filled = (item: string) => options.operands.map((word) => word.replaceAll(mark, item));
  for (const item of items.slice(0, MAX_TURNS)) run(filled(item), inner);
  return UNKNOWN;
}

/** What it finds is somewhere under its first path. */
export function runFind(args: string[], scope: Scope, { run }: Tracer): string {
  const name = args.includes("-name") && !args.includes("-o") ? `/${args[args.indexOf("-name") + 1]}` : "";
  const found = `${args[0] && !args[0].startsWith("-") ? args[0] : "."}/${UNKNOWN}${name}`;
  for (const [at, word] of args.entries()) {
    if (word === "-delete") run(["rm", found], scope);
    if (!/^-(exec|ok)(dir)?$/.test(word)) continue;
    const end = args.findIndex((other, index) => index > at && (other === ";" || other === "+"));
    const words = args.slice(at + 1, end < 0 ? undefined : end).map((other) => other.replaceAll("{}", found));
    run(words, fork(scope));
  }
  return found;
}
