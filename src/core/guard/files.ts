import { join, relative } from "node:path";
import { isWithin } from "../paths.js";
import { isKnown, UNKNOWN } from "../shell/expand.js";
import { hasFlag, type Options, readOptions, valuesOf } from "../shell/options.js";
import { pathFrom } from "../shell/scope.js";
import type { Call } from "../shell/trace.js";
import { denial } from "./denials.js";
import { type Inquiry, isMainClone, isManaged } from "./inquiry.js";

interface Writer {
  valued?: string;
  /** The flags without which it writes nothing. */
  only?: string;
  /** The flags with which it writes nothing. */
  unless?: string;
  /** Which files it changes. By default, all of its operands. */
  targets?(options: Options): string[];
}

function destination(options: Options): string[] {
  const named = valuesOf(options, "-t --target-directory");
  return named.length > 0 ? named : options.operands.length > 1 ? options.operands.slice(-1) : ["."];
}

const afterScript = (flags: string) => (options: Options) => options.operands.slice(hasFlag(options, flags) ? 0 : 1);
const orHere = ({ operands }: Options) => (operands.length > 0 ? operands : ["."]);

const copier: Writer = { valued: "-tSmog --target-directory", targets: destination };
const interpreter: Writer = { valued: "-eEIM ?i", only: "-i", targets: afterScript("-e -E") };
const fixer: Writer = { valued: "-c --config --ext", only: "--write --fix -w", targets: orHere };
const installer: Writer = {
  valued: "-CwF --prefix --dir --workspace --filter",
  targets(options) {
    const [verb = "", dependency] = options.operands;
    const saves =
      dependency && /^(i|install|add|rm|remove|uninstall)$/.test(verb) && !hasFlag(options, "-g --global --no-save");
    const bumps = verb === "version" && dependency;
    return saves || bumps ? [join(valuesOf(options, "-C --prefix --dir")[0] ?? ".", "package.json")] : [];
  },
};
const awk: Writer = {
  valued: "-ivFf",
  targets: (options) => (valuesOf(options, "-i").includes("inplace") ? afterScript("-f")(options) : []),
};
const sed: Writer = {
  valued: "-ef ?i --expression --file",
  only: "-i --in-place",
  // On macOS, -i is followed by an empty word.
  targets: (options) =>
    afterScript("-e -f --expression --file")({ ...options, operands: options.operands.filter(Boolean) }),
};

/** The programs that people change files with. */
const writers = new Map<string, Writer>(
  Object.entries({
    awk,
    black: { valued: "-lt --config", unless: "--check --diff" },
    cargo: {
      valued: "-p --package",
      unless: "--check --dry-run",
      targets: (options) =>
        /^(fmt|fix|add|remove)$/.test(options.operands[0] ?? "") && !options.afterDashes?.includes("--check")
          ? ["."]
          : [],
    },
    chmod: { targets: ({ operands }) => operands.filter((word) => !/^([0-7]+|[ugoa]*[+=-][rwxXst]*)$/.test(word)) },
    cp: copier,
    curl: { valued: "-oXHdFu --output", targets: (options) => valuesOf(options, "-o --output") },
    dd: { targets: ({ operands }) => operands.flatMap((word) => /^of=(.*)/s.exec(word)?.[1] ?? []) },
    eslint: fixer,
    gawk: awk,
    gofmt: fixer,
    gsed: sed,
    install: copier,
    ln: copier,
    mv: { valued: "-tS", targets: (options) => [...options.operands, ...valuesOf(options, "-t --target-directory")] },
    npm: installer,
    patch: {
      valued: "-pidoF --directory",
      unless: "--dry-run",
      targets: (options) => [valuesOf(options, "-o -d --directory")[0] ?? options.operands[0] ?? "."],
    },
    perl: interpreter,
    pnpm: installer,
    prettier: fixer,
    rm: {},
    rmdir: {},
    rsync: { valued: "-ef --exclude", unless: "-n --dry-run", targets: ({ operands }) => operands.slice(1).slice(-1) },
    ruby: interpreter,
    ruff: {
      valued: "--config --select --ignore",
      unless: "--check --diff",
      targets: (options) =>
        hasFlag(options, "--fix") || options.operands[0] === "format"
          ? orHere({ ...options, operands: options.operands.slice(1) })
          : [],
    },
    sed,
    sort: { valued: "-okt --output", targets: (options) => valuesOf(options, "-o --output") },
    sponge: {},
    sqlite3: { targets: ({ operands }) => operands.slice(0, 1) },
    tar: {
      valued: "-Cf --directory --file",
      unless: "-c -t -O --create --list --to-stdout",
      targets: (options) =>
        hasFlag(options, "-x --extract") || /^[a-z]*x[a-z]*$/.test(options.operands[0] ?? "")
          ? [valuesOf(options, "-C --directory")[0] ?? "."]
          : [],
    },
    tee: {},
    touch: { valued: "-drt" },
    truncate: { valued: "-sr" },
    unlink: {},
    unzip: { valued: "-d", unless: "-h -l -p -t -v -Z", targets: (options) => [valuesOf(options, "-d")[0] ?? "."] },
    uv: {
      valued: "--directory --project",
      targets: (options) =>
        /^(add|remove)$/.test(options.operands[0] ?? "")
          ? [join(valuesOf(options, "--directory --project")[0] ?? ".", "pyproject.toml")]
          : [],
    },
    wget: {
      valued: "-OP --output-document --directory-prefix",
      unless: "--spider",
      targets: (options) => [
        valuesOf(options, "-O --output-document")[0] ?? valuesOf(options, "-P --directory-prefix")[0] ?? ".",
      ],
    },
    yarn: installer,
  } satisfies Record<string, Writer>),
);

const turnsPluginOff = (path: string, text: string) =>
  /\/\.claude\/settings(\.local)?\.json$/.test(path) && /disableAllHooks|t3@teatree/.test(text);

/** Judges a change to one file or folder, by any tool. */
export function judgeWrite(inquiry: Inquiry, written: string): void {
  const { around, problems } = inquiry;
  if (written.startsWith(UNKNOWN) || written.startsWith("/dev/")) return;
  const path = around.realPath(written.replaceAll(UNKNOWN, "*"));
  const checkout = around.checkoutAt(path);
  // The user may keep their workspaces in t3's own folder.
  const holds = (own: string) => isWithin(path, own) && !(isManaged(checkout) && isWithin(checkout.top, own));
  if (around.configuration.some(holds) || turnsPluginOff(written, inquiry.text))
    return void problems.push(denial("reconfigures", written));

  if (!isManaged(checkout)) return;
  const { top, commonDirectory } = checkout;
  if (["hooks", "config"].some((name) => isWithin(path, join(commonDirectory, name))))
    return void problems.push(denial("skipped_hooks", written));
  if (path.startsWith(`${commonDirectory}/`)) return;

  inquiry.progressOf(checkout).hasEdits = true;
  if (!isMainClone(checkout)) return void inquiry.edited.push(checkout);
  // A pattern with a final slash matches only a folder, and the folder may not exist yet.
  const name = `./${relative(top, path)}`;
  const isIgnored = path !== top && around.askGit(top, "check-ignore", "--", name, `${name}/`);
  if (!isIgnored) problems.push(denial("main_clone", written));
}

export function judgeWriter(inquiry: Inquiry, { program, args, cwd }: Call): void {
  const writer = writers.get(program);
  if (!writer || args.includes("-readonly")) return;
  const options = readOptions(args, writer.valued);
  if (writer.only && !hasFlag(options, writer.only)) return;
  if (hasFlag(options, `--help --version ${writer.unless ?? ""}`)) return;
  for (const target of writer.targets?.(options) ?? options.operands) {
    const isElsewhere = target === "-" || target === "" || /^[\w@.-]*:/.test(target);
    if (!isElsewhere && (isKnown(cwd) || target.startsWith("/"))) judgeWrite(inquiry, pathFrom(cwd, target));
  }
}
