import { randomUUID } from "node:crypto";
import { once } from "../../core/async.js";
import type { CommitContents, FileAdditions } from "../../core/ports/git.js";
import type { GitCaller } from "./exec.js";
import { findLargeFiles, readLargeFile } from "./large-files.js";

// A file that calls itself binary is read all the same, and no setting changes what is shown.
const everyPatch = ["--patch", "--unified=0", "--inter-hunk-context=0", "--text", "--no-renames", "--root"];
const plainLog = ["--no-ext-diff", "--no-textconv", "--no-color", "--no-show-signature", "--encoding=UTF-8"];
const plainNames = ["--src-prefix=a/", "--dst-prefix=b/", "--submodule=short", "--ignore-submodules=none"];

/** Of a merge, only what was not git's own doing. Git cannot tell that for one with more than two parents. */
const ordinaryCommits = ["--max-parents=2", "--diff-merges=remerge"];
const octopusMerges = ["--min-parents=3", "--diff-merges=first-parent"];

/** Reads one file's part of a patch. Only a line feed ends a line of it. */
function additions(patch: string): FileAdditions {
  const [header = "", ...hunks] = patch.split("\n@@");
  // The same name comes twice, so the second starts in the middle.
  const [names = ""] = header.split("\n", 1);
  const path = names.slice((names.length + 1) / 2).replace(/^b\/|^"b\/(.*)"$/s, "$1");
  const added = hunks.flatMap((hunk) => {
    const start = Number(/\+(\d+)/.exec(hunk)?.[1]);
    const lines = hunk.split("\n").filter((line) => line.startsWith("+"));
    return lines.map((line, index) => ({ text: line.slice(1), number: start + index }));
  });
  return {
    path,
    isNew: header.includes("\nnew file mode "),
    text: added.map(({ text }) => text).join("\n"),
    lines: added.map(({ number }) => number),
  };
}

/** Each file's additions, and after a pointer of Git LFS what it stands for. */
async function* filesIn(patch: string, largeFiles: () => Promise<string | undefined>): AsyncGenerator<FileAdditions> {
  for (const file of patch.split("\ndiff --git ").slice(1).map(additions)) {
    yield file;
    const oid = /^oid sha256:([\da-f]{64})\r?$/m.exec(file.text)?.[1];
    const folder = oid && (await largeFiles());
    if (oid && folder) yield* readLargeFile(folder, oid, file.path);
  }
}

async function read(git: GitCaller, selection: readonly string[]): Promise<CommitContents[]> {
  const [start, divider] = [randomUUID(), randomUUID()];
  const format = `--format=${start}${["%H", "%an", "%ae", "%cn", "%ce", "%B", ""].join(divider)}`;
  const flags = [...everyPatch, ...plainLog, ...plainNames, format, "--reverse"];
  const log = await git.must(["log", ...flags, ...selection, "--"]);
  const largeFiles = once(() => findLargeFiles(git));
  return log
    .split(start)
    .slice(1)
    .map((entry) => {
      const [sha = "", author = "", from = "", committer = "", by = "", message = "", patch = ""] =
        entry.split(divider);
      const people = [
        { name: author, email: from },
        { name: committer, email: by },
      ];
      return { sha, people, message, files: () => filesIn(patch, largeFiles) };
    });
}

export async function readCommits(git: GitCaller, sha: string, known: readonly string[]): Promise<CommitContents[]> {
  const found = [ordinaryCommits, octopusMerges].map((kind) => read(git, [...kind, sha, "--not", ...known]));
  return (await Promise.all(found)).flat();
}
