import { UNKNOWN } from "./expand.js";
import { runFind, runXargs } from "./launchers.js";
import { readOptions } from "./options.js";
import { fork, pathFrom, type Scope, setAll, splitAssignment, type Tracer } from "./scope.js";

type Builtin = (args: string[], scope: Scope, tracer: Tracer) => string;

function changeFolder(args: string[], scope: Scope, { lookUp }: Tracer): string {
  const [folder = lookUp("HOME", scope)?.[0] ?? UNKNOWN] = readOptions(args).operands;
  [scope.previous, scope.cwd] = [scope.cwd, folder === "-" ? scope.previous : pathFrom(scope.cwd, folder)];
  return "";
}

function print([format = "", ...values]: string[]): string {
  const turn = () => format.replace(/%[sbd]/g, () => values.shift() ?? "").replaceAll("\\n", "\n");
  let text = turn();
  while (values.length > 0 && /%[sbd]/.test(format)) text += turn();
  return text;
}

/** What the shell does itself, and the programs whose work decides what else runs. Each gives what it prints. */
export const builtins = new Map(
  Object.entries<Builtin>({
    alias(args, _, { aliases }) {
      for (const arg of args) if (arg.includes("=")) aliases.set(...splitAssignment(arg));
      return "";
    },
    cat: (args, { stdin, cwd }, { written }) =>
      args.length === 0 ? stdin : (written.get(pathFrom(cwd, args.join(" "))) ?? UNKNOWN),
    cd: changeFolder,
    echo: (args) => `${args.filter((arg, at) => at > 0 || !/^-[neE]+$/.test(arg)).join(" ")}\n`,
    eval: (args, scope, { runScript }) => runScript(args.join(" "), scope),
    find: runFind,
    popd: (_, scope, tracer) => changeFolder([scope.pushed.pop() ?? UNKNOWN], scope, tracer),
    printf: print,
    pushd(args, scope, tracer) {
      scope.pushed.push(scope.cwd);
      return changeFolder(args, scope, tracer);
    },
    pwd: (_, scope) => scope.cwd,
    read: (args, scope) => setAll(readOptions(args, "-dnNptu").operands, UNKNOWN, scope),
    set(args, scope) {
      if (args.includes("--")) scope.args = args.slice(args.indexOf("--") + 1);
      return "";
    },
    shift([count = "1"], scope) {
      scope.args = scope.args.slice(Number(count));
      return "";
    },
    trap: ([text = ""], scope, { runScript }) => runScript(text, fork(scope)),
    unset: (args, scope) => setAll(args, "", scope),
    which: (args) => args.at(-1) ?? "",
    xargs: runXargs,
  }),
);
