import { join } from "node:path";
import { isKnown } from "../shell/expand.js";
import { hasFlag, type Options, readOptions, valuesOf } from "../shell/options.js";
import { pathFrom } from "../shell/scope.js";
import type { Call } from "../shell/trace.js";
import { shellWord } from "../text.js";
import { denial, type Offence } from "./denials.js";
import { type Inquiry, isMainClone, isManaged, isProtected, type Managed } from "./inquiry.js";
import { judgePush } from "./push.js";

/** Whether a branch is protected, under its own name or a remote's. */
type IsBase = (name: string) => boolean;

interface Verb {
  valued?: string;
  /** It changes the checkout's files or its branch, except when `harmless`. */
  changes?: true;
  harmless?(options: Options, isBase: IsBase): boolean;
  /** It puts commits on the current branch. */
  commits?: true;
  runsHooks?: true;
  /** The branch that it leaves checked out. */
  switchesTo?(options: Options): string | undefined;
  /** The branches that it moves or deletes. `HEAD` is the current one. */
  moves?(options: Options, isBase: IsBase): string[];
  /** The revisions whose history it puts under a branch or a tag. */
  brings?(options: Options): string[];
}

const flagged = (names: string) => (options: Options) => hasFlag(options, names);
const committing = { changes: true, commits: true, runsHooks: true } as const;
const branchOf = (ref: string) => ref.replace(/^refs\/heads\//, "");
const orElse = (revisions: string[], fallback: string) => (revisions.length > 0 ? revisions : [fallback]);
const mergedIn = (options: Options) => [...orElse(options.operands, "@{u}"), ...valuesOf(options, "--onto")];
const resetTo = ({ operands, afterDashes }: Options) => (operands.length === 1 && !afterDashes?.length ? operands : []);

/** What these name may have changed by the time that this part of the command runs. */
const isShifting = (revision: string) => !isKnown(revision) || /^-$|_HEAD\b|@\{(?!u(pstream)?\})/.test(revision);

const switching: Verb = {
  valued: "-bBcC --orphan --create --force-create",
  changes: true,
  harmless: ({ flags, operands, afterDashes }, isBase) =>
    !afterDashes && [...flags.keys()].every((flag) => /^-(q|-quiet)$/.test(flag)) && operands.every(isBase),
  switchesTo: (options) =>
    valuesOf(options, "-b -B -c -C --orphan --create --force-create")[0] ??
    (options.operands.length === 1 && !options.afterDashes ? options.operands[0] : undefined),
  moves: (options) => valuesOf(options, "-B -C --force-create"),
  brings: (options) =>
    hasFlag(options, "-b -B -c -C --create --force-create")
      ? orElse(options.operands, "HEAD")
      : options.operands.filter(isShifting),
};

const verbs = new Map<string, Verb>(
  Object.entries({
    add: {},
    am: { ...committing, harmless: flagged("--abort") },
    apply: { changes: true, harmless: flagged("--check --stat --numstat --summary") },
    branch: {
      valued: "-u",
      brings(options) {
        const { operands } = options;
        if (operands.length === 0 || hasFlag(options, "-d -D --delete -l --list")) return [];
        return orElse(
          hasFlag(options, "-m -M --move -c -C --copy") ? operands.slice(0, -1) : operands.slice(1),
          "HEAD",
        );
      },
      moves: (options) =>
        hasFlag(options, "-d -D --delete -m -M --move")
          ? options.operands
          : hasFlag(options, "-C")
            ? options.operands.slice(-1)
            : options.operands.slice(0, hasFlag(options, "-f --force") ? 1 : 0),
    },
    checkout: switching,
    "cherry-pick": { ...committing, brings: mergedIn, harmless: flagged("--abort") },
    clean: { changes: true, harmless: flagged("-n --dry-run -X") },
    commit: {
      ...committing,
      valued: "-mFCct ?Su --message --file --author --date --fixup --squash --trailer --reuse-message --template",
      harmless: flagged("--dry-run"),
    },
    config: { valued: "-f --file --type" },
    fetch: {
      brings: ({ operands: [from, ...refspecs] }) =>
        from === "." ? refspecs.map((refspec) => refspec.replace(/^\+|:.*/g, "")) : [],
      moves: ({ operands: [, ...refspecs] }) =>
        refspecs.map((refspec) => refspec.split(":")).flatMap(([from, to]) => (to && to !== from ? to : [])),
    },
    merge: {
      ...committing,
      valued: "-mFsX ?S --message",
      brings: mergedIn,
      harmless: (options, isBase) =>
        hasFlag(options, "--abort") || (hasFlag(options, "--ff-only") && options.operands.every(isBase)),
    },
    mv: { changes: true, harmless: flagged("-n --dry-run") },
    pull: {
      ...committing,
      valued: "-sX",
      brings: ({ operands }) => (operands.length > 0 ? [] : ["@{u}"]),
      harmless: ({ operands }, isBase) => operands.slice(1).every(isBase),
    },
    push: { valued: "-o --push-option --repo --receive-pack --exec", runsHooks: true },
    rebase: {
      ...committing,
      valued: "-sXx --onto --exec",
      brings: mergedIn,
      harmless: flagged("--abort"),
      moves: ({ operands }) => operands.slice(1),
    },
    reset: {
      changes: true,
      brings: resetTo,
      moves: (options, isBase) => (resetTo(options).every((to) => to === "HEAD" || isBase(to)) ? [] : ["HEAD"]),
    },
    restore: { changes: true },
    revert: { ...committing, valued: "-m", harmless: flagged("--abort") },
    rm: { changes: true, harmless: flagged("-n --dry-run") },
    stash: { changes: true, harmless: ({ operands: [verb] }) => verb === "list" || verb === "show" },
    subtree: {
      valued: "-Pmb --prefix --message",
      moves: ({ operands: [verb, , refspec = ""] }) => (verb === "push" ? refspec.split(":").slice(-1) : []),
    },
    switch: switching,
    "symbolic-ref": {
      valued: "-m",
      changes: true,
      harmless: ({ operands: [name, to] }, isBase) => name !== "HEAD" || !to || isBase(branchOf(to)),
      switchesTo: ({ operands: [name, to] }) => (name === "HEAD" && to ? branchOf(to) : undefined),
      moves: ({ operands: [name = "", to] }) => (to && name !== "HEAD" ? [name] : []),
    },
    tag: {
      valued: "-mFu --message --file",
      brings: ({ operands }) => (operands.length > 0 ? [operands[1] ?? "HEAD"] : []),
    },
    "update-ref": {
      valued: "-m",
      moves: ({ operands }) => operands.slice(0, 1),
      brings: ({ operands }) => operands.slice(1, 2),
    },
    worktree: {
      valued: "-bB --reason",
      moves: (options) => valuesOf(options, "-B"),
      brings: ({ operands: [verb, , start = "HEAD"] }) => (verb === "add" ? [start] : []),
    },
  } satisfies Record<string, Verb>),
);

/** Git never lets an alias take the name of a command, so these common ones need no looking up. */
const others = /^(blame|diff|grep|log|ls-files|merge-base|remote|rev-list|rev-parse|show|status)$/;

/** How hook managers are told to do nothing. */
const hookSwitches =
  /^(HUSKY=0|LEFTHOOK=(0|false)|(SKIP|HUSKY_SKIP_HOOKS|LEFTHOOK_EXCLUDE|OVERCOMMIT_DISABLE|SKIP_SIMPLE_GIT_HOOKS)=.+)$/;

function skipsHooks({ variables }: Call, name: string, { flags }: Options, config: string[]): boolean {
  const assignments = [...variables].map((pair) => pair.join("="));
  return (
    [...flags.keys()].findLast((flag) => /^--(no-)?veri(fy?)?$/.test(flag))?.startsWith("--no-") ||
    ((name === "commit" || name === "am") && flags.has("-n")) ||
    assignments.some((text) => hookSwitches.test(text) || /^GIT_CONFIG_.*core\.hookspath/i.test(text)) ||
    config.some((entry) => /^core\.hookspath=/i.test(entry))
  );
}

function judgeConfig({ aliases }: Inquiry, options: Options): Offence | undefined {
  const [first = "", ...rest] = options.operands;
  const [key = "", value] = /^(set|unset|get)$/.test(first) ? rest : options.operands;
  const removes = first === "unset" || hasFlag(options, "--unset --unset-all");
  if (/^core\.hookspath$/i.test(key) && (removes || value !== undefined)) return "skipped_hooks";
  if (key.startsWith("alias.") && value) aliases.set(key, value);
  return undefined;
}

const followAlias = (call: Call, alias: string, args: string[], cwd: string, config: string[]) =>
  alias.startsWith("!")
    ? call.follow(`${alias.slice(1)} "$@"`, args, cwd)
    : call.follow(`git ${config.map((entry) => `-c ${shellWord(entry)}`).join(" ")} ${alias} "$@"`, args, cwd);

/** Notes what the verb does to the checkout, for a push later in the same command. */
function advance(inquiry: Inquiry, call: Call, checkout: Managed, name: string, options: Options, isBase: IsBase) {
  const progress = inquiry.progressOf(checkout);
  const verb = verbs.get(name);
  const brought = verb?.brings?.(options) ?? [];
  progress.isUnforeseeable ||= brought.some(isShifting);
  // An earlier part of the command may have switched branch.
  const head = /^(HEAD|@)(?=$|[~^@])|^(?=@\{)/;
  progress.brought.push(...brought.map((revision) => revision.replace(head, () => progress.branch ?? "HEAD")));
  // Ignored files are not among the changes that the gates foresee.
  progress.hasEdits ||= name === "add" && hasFlag(options, "-f --force");
  const target = verb?.switchesTo?.(options);
  if (target !== undefined) {
    // A new branch that starts elsewhere, or files from another commit, bring content that has not been seen.
    progress.hasEdits ||= options.operands.some((word) => word !== target && !isBase(word));
    progress.branch = target;
  } else if (name === "commit") {
    const files = valuesOf(options, "-F --file").map((file) =>
      file === "-" ? call.stdin : (inquiry.around.readFile(pathFrom(call.cwd, file)) ?? inquiry.text),
    );
    progress.messages.push([...valuesOf(options, "-m --message --trailer"), ...files].join("\n\n"));
    progress.isUnforeseeable ||= progress.hasEdits;
  } else if (name === "pull") {
    // What a remote has is published already, unlike what a folder has.
    const [from] = options.operands;
    progress.isUnforeseeable ||=
      from !== undefined && !(isKnown(from) && inquiry.around.askGit(checkout.top, "remote", "get-url", from));
  } else if (verb?.commits) progress.isUnforeseeable ||= !options.operands.every(isBase);
  else if (name === "apply" || name === "stash" || name === "checkout") progress.hasEdits = true;
}

function judgeVerb(inquiry: Inquiry, call: Call, checkout: Managed, words: string[], config: string[]) {
  const [name = "", ...args] = words;
  const verb = verbs.get(name) ?? {};
  const options = readOptions(args, verb.valued);
  if (hasFlag(options, "-h --help")) return undefined;
  if (verb.runsHooks && skipsHooks(call, name, options, config)) return "skipped_hooks";
  if (name === "push") return judgePush(inquiry, checkout, options, config);
  if (name === "config") return judgeConfig(inquiry, options);

  const isGuarded = (branch: string) => isProtected(checkout.repo, branchOf(branch));
  const isBase: IsBase = (word) =>
    isGuarded(word.replace(/^(origin|upstream)\//, "")) || /^@\{u(pstream)?\}$/.test(word);
  const moved = verb.moves?.(options, isBase) ?? [];
  const changes = verb.changes && !verb.harmless?.(options, isBase);
  if (moved.some(isGuarded)) return "protected_branch";
  if (changes && isMainClone(checkout)) return "main_clone";
  const movesCurrent = (changes && verb.commits) || moved.includes("HEAD");
  if (movesCurrent && isGuarded(inquiry.progressOf(checkout).branch ?? "")) return "protected_branch";
  advance(inquiry, call, checkout, name, options, isBase);
  return undefined;
}

/** Gives what git would print, for the questions that people ask it in substitutions. */
export function judgeGit(inquiry: Inquiry, call: Call): string | undefined {
  const { around } = inquiry;
  const globals = readOptions(call.args, "-Cc --git-dir --work-tree --namespace --config-env", true);
  const cwd = valuesOf(globals, "-C").reduce(pathFrom, call.cwd);
  const named = valuesOf(globals, "--git-dir --work-tree")[0] ?? call.variables.get("GIT_DIR");
  const checkout = around.checkoutAt(named ? pathFrom(cwd, named) : cwd);
  const [name = "", ...args] = globals.operands;
  const config = valuesOf(globals, "-c --config-env");
  if (!isManaged(checkout) || hasFlag(globals, "-h --help")) return undefined;

  if (verbs.has(name)) {
    const offence = judgeVerb(inquiry, { ...call, cwd }, checkout, globals.operands, config);
    const { flags, operands } = readOptions(args, verbs.get(name)?.valued);
    if (offence) inquiry.problems.push(denial(offence, "git", name, ...flags.keys(), ...operands));
  } else if (name && !others.test(name) && isKnown(name)) {
    const inline = config.findLast((entry) => entry.startsWith(`alias.${name}=`))?.replace(/^[^=]*=/, "");
    const alias =
      inline ?? inquiry.aliases.get(`alias.${name}`) ?? around.askGit(checkout.top, "config", "--get", `alias.${name}`);
    if (alias) followAlias(call, alias, args, cwd, config);
  }

  const question = globals.operands.join(" ");
  if (question === "rev-parse --show-toplevel") return checkout.top;
  const asksFolder = /^rev-parse --(?:git-common-dir|(?:absolute-)?git-dir|git-path (.*))$/.exec(question);
  if (asksFolder) return join(checkout.commonDirectory, asksFolder[1] ?? "");
  const asksBranch = /^(branch --show-current|(rev-parse --abbrev-ref|symbolic-ref( -q)? --short( -q)?) HEAD)$/;
  return asksBranch.test(question) ? inquiry.progressOf(checkout).branch : undefined;
}
