import { basename } from "node:path";
import type { Assignment, Command, Redirection, SyntaxNode } from "unbash";
import { shellWord } from "../text.js";
import { builtins } from "./builtins.js";
import { argumentsOf, bodyOf, type Expander, isKnown, textOf, UNKNOWN } from "./expand.js";
import { runShell, runWrapper } from "./launchers.js";
import { childrenOf, parseLoosely } from "./parse.js";
import { fork, MAX_TURNS, pathFrom, type Scope, setAll, type Tracer } from "./scope.js";
import { shells, wrappers } from "./wrappers.js";

const MAX_DEPTH = 24;
/** Loops and variables multiply the work, so it is counted: in characters handled, and a price for each node and word. */
const MAX_WORK = 20_000_000;
const NODE_WORK = 200;
const WORD_WORK = 20;

/** A program that a script would start. Any of its text may hold `UNKNOWN`. */
export interface Call {
  /** Without its folder. */
  program: string;
  args: string[];
  cwd: string;
  /** What the script itself has set for it. A variable that the script removed is empty. */
  variables: ReadonlyMap<string, string>;
  /** It inherits no environment. */
  isBare: boolean;
  stdin: string;
  /** Follows a script that the program would run, such as an alias of its own. */
  follow(this: void, script: string, args: readonly string[], cwd?: string): void;
}

export interface Observer {
  /** Gives what the program would print, if that is known. */
  call(call: Call): string | undefined;
  /** A redirection writes to the file. */
  write(path: string): void;
  /** Some of a script does not parse, so what was followed of it is a guess. */
  unreadable(script: string, cwd: string): void;
}

/**
 * Follows a script as a shell would run it, taking every branch, and reports each program and each redirection in
 * order. It sees through wrappers, functions, aliases and nested shells. It runs nothing and reads no file.
 */
export function traceShell(
  script: string,
  start: { cwd: string; env: Readonly<Record<string, string | undefined>> },
  observer: Observer,
): void {
  const functions = new Map<string, SyntaxNode>();
  const aliases = new Map<string, string>();
  const written = new Map<string, string>();
  const tracer: Tracer = { run, runScript, lookUp, aliases, written };

  let workLeft = MAX_WORK;
  function spend(texts: readonly string[], more = 0) {
    workLeft -= texts.reduce((sum, text) => sum + text.length + WORD_WORK, more);
    if (workLeft < 0) throw new Error("The command is too long to follow. Put it in a script, or run it in parts.");
  }

  function lookUp(name: string, scope: Scope) {
    if (name === "@" || name === "*") return scope.args;
    if (/^[1-9]$/.test(name)) return [scope.args[Number(name) - 1] ?? ""];
    const inherited = name === "PWD" ? scope.cwd : name === "OLDPWD" ? scope.previous : start.env[name];
    return scope.variables.get(name) ?? (inherited === undefined ? undefined : [inherited]);
  }

  const expanderFor = (scope: Scope): Expander => ({
    lookUp: (name) => lookUp(name, scope),
    substitute: (inner) => visit(inner, fork(scope)),
    pipe(inner) {
      const path = `/dev/fd/${written.size + 63}`;
      written.set(path, visit(inner, fork(scope)));
      return path;
    },
    search: (node) => void visit(node, scope),
  });

  function deeper(scope: Scope, work: () => string): string {
    if (++scope.depth > MAX_DEPTH) throw new Error("The command is nested too deeply to follow.");
    const output = work();
    scope.depth--;
    return output;
  }

  function runScript(text: string, scope: Scope): string {
    spend([text]);
    const parsed = parseLoosely(text.replaceAll(UNKNOWN, "${T3_UNKNOWN}"));
    if (parsed.errors?.length) observer.unreadable(text, scope.cwd);
    return deeper(scope, () => visit(parsed, scope));
  }

  function assign({ name, value, append }: Assignment, scope: Scope) {
    const expander = expanderFor(scope);
    const earlier = append ? (expander.lookUp(name) ?? []) : [];
    const values =
      value.type === "Word"
        ? [earlier.join("") + textOf(value, expander)]
        : [...earlier, ...value.elements.flatMap((word) => argumentsOf(word, expander))];
    spend(values);
    scope.variables.set(name, values);
  }

  function redirected(redirects: readonly Redirection[], scope: Scope, work: () => string): string {
    const expander = expanderFor(scope);
    const { stdin } = scope;
    const files = [];
    for (const redirect of redirects) {
      const text =
        redirect.type === "HereDoc" ? bodyOf(redirect, expander) : redirect.target && textOf(redirect.target, expander);
      if (text === undefined || (redirect.operator.endsWith("&") && /^(\d+|-)$/.test(text))) continue;
      const path = pathFrom(scope.cwd, text);
      if (redirect.operator.includes(">")) files.push(path);
      else scope.stdin = redirect.type === "Redirect" ? (written.get(path) ?? UNKNOWN) : text;
    }
    for (const file of files) observer.write(file);
    const output = work();
    spend([output]);
    for (const file of files) if (isKnown(file) && file !== "/dev/null") written.set(file, output);
    scope.stdin = stdin;
    return output;
  }

  function run([name, ...args]: string[], scope: Scope): string {
    if (name === undefined) return "";
    spend([name, ...args, scope.cwd], scope.variables.size * WORD_WORK);
    const program = basename(name);
    const isSourced = name === "source" || name === ".";
    const own = written.get(pathFrom(scope.cwd, isSourced ? (args[0] ?? "") : name.includes("/") ? name : UNKNOWN));
    if (own !== undefined) return runScript(own, isSourced ? scope : fork(scope, { args }));
    if (shells.has(program)) return runShell(args, scope, tracer);
    const wrapper = wrappers.get(program);
    const output = wrapper
      ? runWrapper(program, wrapper, args, scope, tracer)
      : builtins.get(program)?.(args, scope, tracer);
    if (output !== undefined) return output;

    const { cwd, isBare, stdin } = scope;
    const variables = new Map([...scope.variables].map(([key, values]) => [key, values.join(" ")]));
    const follow: Call["follow"] = (text, words, folder = cwd) =>
      void runScript(text, fork(scope, { args: words, cwd: folder }));
    return observer.call({ program, args, cwd, variables, isBare, stdin, follow }) ?? UNKNOWN;
  }

  /** An alias or a function is not followed from inside itself. */
  function without<T>(table: Map<string, T>, name: string, work: (value: T) => string): string | undefined {
    const value = table.get(name);
    if (value === undefined) return undefined;
    table.delete(name);
    const output = work(value);
    table.set(name, value);
    return output;
  }

  function runCommand({ name, prefix, args, redirects }: Command, outer: Scope): string {
    const expander = expanderFor(outer);
    const words = (name ? [name, ...args] : []).flatMap((word) => {
      if (word.type === "Word") return argumentsOf(word, expander);
      // The parser reads the arguments of export, alias and the like as assignments.
      assign(word, outer);
      return `${word.name}=${outer.variables.get(word.name)?.join(" ")}`;
    });
    const assignments = prefix.filter((item) => item.type === "Assignment");
    const scope = name && assignments.length > 0 ? fork(outer) : outer;
    for (const assignment of assignments) assign(assignment, scope);

    const [first = "", ...rest] = words;
    function callFunction(body: SyntaxNode) {
      const { args: before } = scope;
      const output = visit(body, Object.assign(scope, { args: rest }));
      scope.args = before;
      return output;
    }
    const callAlias = (text: string) => runScript([text, ...rest.map(shellWord)].join(" "), scope);
    return redirected(
      redirects,
      scope,
      () => without(aliases, first, callAlias) ?? without(functions, first, callFunction) ?? run(words, scope),
    );
  }

  /** Gives what the node prints. */
  function visit(node: SyntaxNode, scope: Scope): string {
    spend([], NODE_WORK);
    switch (node.type) {
      case "Command":
        return runCommand(node, scope);
      case "Redirected":
        return redirected(node.redirects, scope, () => visit(node.command, scope));
      case "Pipeline":
        return node.commands.reduce(
          (stdin, part) => visit(part, node.commands.length > 1 ? fork(scope, { stdin }) : scope),
          scope.stdin,
        );
      case "Subshell":
      case "CommandExpansion":
      case "ProcessSubstitution":
        return visitChildren(node, fork(scope));
      case "Function":
        functions.set(node.name.value, node.body);
        return "";
      case "For": {
        const values = node.wordlist?.flatMap((word) => argumentsOf(word, expanderFor(scope))) ?? scope.args;
        const turns = values.length > 0 && values.length <= MAX_TURNS ? values : [UNKNOWN];
        return turns.map((value) => setAll([node.name.value], value, scope) + visit(node.body, scope)).join("");
      }
      default:
        return visitChildren(node, scope);
    }
  }

  const visitChildren = (node: SyntaxNode, scope: Scope) =>
    childrenOf(node)
      .map((child) => visit(child, scope))
      .join("");

  runScript(script, {
    cwd: start.cwd,
    previous: UNKNOWN,
    pushed: [],
    variables: new Map(),
    args: [],
    isBare: false,
    stdin: "",
    depth: 0,
  });
}
