import { copyFileSync, cpSync, existsSync, lstatSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isWithin } from "../../core/paths.js";
import type { GitWorktree, WorktreeStatus } from "../../core/ports/git.js";
import { type Call, type GitCaller, gitFailure, records } from "./exec.js";
import {
  foreignSubmodules,
  isForeign,
  laggingSubmodules,
  ownSubmodules,
  repositoriesUnder,
  STAY_OUTSIDE,
  updateSubmodules,
  withChanges,
} from "./submodules.js";

/** How many fields come before the path in a `--porcelain=v2` line, by the line's first character. */
const fieldsBeforePath: Record<string, number> = { "1": 8, u: 10, "?": 1, "!": 1 };

/** Where git holds edits that it took out of the way of a rebase or a merge. They are on no stash list. */
const autostashes = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];

const readIfThere = (file: string) => (existsSync(file) ? readFileSync(file, "utf8") : "");

const commitsMadeIn = (gitDirectory: string) =>
  [...readIfThere(join(gitDirectory, "logs/HEAD")).matchAll(/^\w+ (\w+) .*\tcommit/gm)].map(([, sha = ""]) => sha);

export function openWorktree(path: string, gitDirectory: string, git: GitCaller): GitWorktree {
  const isMerging = () => existsSync(join(gitDirectory, "MERGE_HEAD"));
  const read = (name: string) => readIfThere(join(gitDirectory, name));
  const head = () => git.must(["rev-parse", "HEAD"]);

  /** Whether one of a file's folders has become something else, such as a link, which git will not look behind. */
  function hasLostFolder(file: string): boolean {
    const folder = dirname(file);
    if (folder === ".") return false;
    return hasLostFolder(folder) || !lstatSync(join(path, folder), { throwIfNoEntry: false })?.isDirectory();
  }

  async function stage(paths: readonly string[], call?: Call) {
    // Unlike `git add`, this takes names literally, and never runs git inside a nested repository.
    const update = (files: readonly string[], ...flags: string[]) =>
      git.must(["update-index", ...flags, "-z", "--stdin"], {
        ...call,
        input: files.map((file) => `${file}\0`).join(""),
      });
    const gone = new Set(paths.filter(hasLostFolder));
    if (gone.size > 0) await update([...gone], "--force-remove");
    const rest = paths.filter((file) => !gone.has(file));
    await update(rest, "--add", "--remove", "--replace");
  }

  /** The lines that look like conflict markers, and that a commit does not have. */
  async function markersSince(commit: string) {
    const { stdout } = await git.attempt(["diff", "--check", STAY_OUTSIDE, commit, "--"]);
    return [...stdout.matchAll(/^(.+:\d+): leftover conflict marker$/gm)].map(([, place = ""]) => place);
  }

  /** A tag may have come from the remote, but it does not vouch for a commit that was made here. */
  async function hasOwnCommits(repository: string) {
    const made = commitsMadeIn(repository);
    const unpushed = (revisions: string[], ...vouchers: string[]) =>
      git.must([`--git-dir=${repository}`, "rev-list", "-1", "--ignore-missing", ...revisions, "--not", ...vouchers]);
    return Boolean(
      (await unpushed(["--all", "--reflog"], "--remotes", "--tags")) ||
      (made.length > 0 && (await unpushed(made, "--remotes"))),
    );
  }

  return {
    stage,

    async status() {
      // Spelled out in full, because the user's configuration can hide untracked files.
      const everything = ["--untracked-files=all", "--ignored=matching", STAY_OUTSIDE, "--no-renames"];
      const lines = records(await git.must(["status", "--porcelain=v2", "--branch", "-z", ...everything]));
      const header = (name: string) => lines.find((line) => line.startsWith(`# branch.${name} `))?.split(" ")[2];
      const paths = (...kinds: string[]) =>
        lines
          .filter((line) => kinds.includes(line.charAt(0)))
          .map((line) => line.split(" ").slice(fieldsBeforePath[line.charAt(0)]).join(" "));
      const own = await ownSubmodules(path, gitDirectory, git);
      const edited = await withChanges(own);
      const outermost = own
        .map((submodule) => submodule.path)
        .filter((outer, _, all) => !all.some((other) => outer.startsWith(`${other}/`)));
      const holdingEdits = outermost.filter((outer) => edited.some((inner) => isWithin(inner, outer)));
      // Git ends a nested repository's name with a slash only where nothing is tracked under that name.
      const changed = paths("1", "u").map((file) => (isForeign(path, file, own) ? `${file}/` : file));
      return {
        head: header("oid") ?? "",
        branch: header("head") === "(detached)" ? undefined : header("head"),
        merging: isMerging(),
        hasConflicts: paths("u").length > 0,
        changed: [...new Set([...changed, ...holdingEdits])],
        untracked: paths("?"),
        ignored: paths("!"),
      } satisfies WorktreeStatus;
    },

    async conflictMarkers() {
      // Either side may have such a line of its own, as under a heading of seven letters.
      const other = ["MERGE_HEAD", "CHERRY_PICK_HEAD"].find(read) ?? "HEAD";
      const [ours, theirs] = await Promise.all([markersSince("HEAD"), markersSince(other)]);
      return [...new Set(ours.filter((place) => theirs.includes(place)).map((place) => place.replace(/:\d+$/, "")))];
    },

    async commit(message) {
      await git.must(["commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"], { input: message });
      return head();
    },

    async draft(paths, message) {
      const env = { GIT_INDEX_FILE: join(gitDirectory, "t3-draft-index") };
      // Git tells by an index's own time which of its entries may be out of date.
      cpSync(join(gitDirectory, "index"), env.GIT_INDEX_FILE, { preserveTimestamps: true });
      await stage(paths, { env });
      const parents = ["HEAD", ...records(read("MERGE_HEAD"), "\n")].flatMap((parent) => ["-p", parent]);
      return git.must(["commit-tree", await git.must(["write-tree"], { env }), ...parents], { input: message });
    },

    async merge(sha, message) {
      const automatic = ["--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash", "--no-overwrite-ignore"];
      const args = ["merge", "--quiet", ...automatic, "--no-rerere-autoupdate", "--message", message, sha];
      const exit = await git.attempt(args);
      if (exit.code === 0) return true;
      if (isMerging() && (await git.must(["ls-files", "--unmerged"]))) return false;
      // The files merged but the commit failed, as when the signing key is locked.
      if (isMerging()) await git.attempt(["merge", "--abort"]);
      throw gitFailure(args, path, exit);
    },

    async followSubmodules(since, trusted) {
      // An agent could have written any address there.
      if ((await git.ask(["diff", "--quiet", trusted, "--", ".gitmodules"])) === undefined) return;
      const lagging = await laggingSubmodules(path, git, await ownSubmodules(path, gitDirectory, git), since);
      if (lagging.length > 0) await updateSubmodules(git, gitDirectory, lagging);
    },

    async snapshot(paths, message, moreParents = []) {
      const env = { GIT_INDEX_FILE: join(gitDirectory, "t3-snapshot-index") };
      async function commitWith(files: readonly string[], parents: readonly string[]) {
        await stage(files, { env });
        const tree = await git.must(["write-tree"], { env });
        return git.must(["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])], { input: message });
      }
      // What is staged can differ from both the head and the files. A conflict goes in as its file has it.
      const staged = [];
      if ((await git.ask(["diff", "--cached", "--quiet"])) === undefined) {
        copyFileSync(join(gitDirectory, "index"), env.GIT_INDEX_FILE);
        const conflicts = records(await git.must(["diff", "--cached", "--name-only", "--diff-filter=U", "-z"]));
        staged.push(await commitWith(conflicts, ["HEAD"]));
      }
      await git.must(["read-tree", "HEAD"], { env });
      return commitWith(paths, ["HEAD", ...staged, ...moreParents]);
    },

    async restore(branch, sha, untracked) {
      await stage(untracked);
      await git.must(["checkout", "--quiet", "--force", "-B", branch, sha]);
    },

    isIgnored: async (file) => (await git.ask(["check-ignore", "--quiet", "--", file])) !== undefined,
    isTracked: async (file) => Boolean(await git.must(["ls-files", "--", `:(literal)${file}`])),

    wasCommittedHere: (sha) => commitsMadeIn(gitDirectory).includes(sha),

    async abandonedCommits() {
      const left = [...read("logs/HEAD").matchAll(/\tcheckout: moving from (\w+) to /g)].map(([, from = ""]) => from);
      const held = ["HEAD", "MERGE_HEAD", ...autostashes].map((name) => read(name).trim());
      const commits = [...new Set([...held, ...left])].filter((text) => /^[0-9a-f]{40,}$/.test(text));
      if (commits.length === 0) return [];
      const unreachable = await git.must(["rev-list", "--ignore-missing", ...commits, "--not", "--glob=refs/*"]);
      return commits.filter((sha) => unreachable.includes(sha));
    },

    async hiddenEdits() {
      const flagged = records(await git.must(["ls-files", "-v", "-z"]))
        .filter((line) => /^[a-zS]/.test(line))
        .map((line) => line.slice(2))
        // A sparse checkout flags the files that it leaves out.
        .filter((file) => existsSync(join(path, file)));
      if (flagged.length === 0) return [];
      // An index made afresh has no flags.
      const env = { GIT_INDEX_FILE: join(gitDirectory, "t3-snapshot-index") };
      await git.must(["read-tree", "HEAD"], { env });
      const differing = new Set(records(await git.must(["diff", "--name-only", STAY_OUTSIDE, "-z"], { env })));
      return flagged.filter((file) => differing.has(file));
    },

    async unpublishedSubmodules() {
      const modules = join(gitDirectory, "modules");
      const withCommits = [];
      for (const repository of repositoriesUnder(modules))
        if (await hasOwnCommits(repository)) withCommits.push(relative(modules, repository));
      const own = await ownSubmodules(path, gitDirectory, git);
      const withFiles = await withChanges(own, "--ignored");
      return [...new Set([...withCommits, ...withFiles, ...(await foreignSubmodules(path, git, own))])];
    },
  };
}
