import picomatch from "picomatch";
import type { CommitContents, GitWorktree } from "../../core/ports/git.js";
import type { Problem } from "../../core/problems.js";
import { parseRemote } from "../../core/remotes.js";
import { shortSha } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Repo } from "../projects/project.js";
import { explainLeak, type Gates, openGates } from "./gates.js";

/** How problems speak of a commit, and what they ask for. */
interface Wording {
  name: string;
  remove: string;
  sign: string;
}

async function leaksInCommit(gates: Gates, { config }: Repo, commit: CommitContents, { name, remove, sign }: Wording) {
  const fixtures = config.allow_secrets_in.flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`]);
  const problems: Problem[] = [];
  async function inspect(place: string, text: string) {
    for (const leak of await gates.scan(text)) problems.push(explainLeak(leak, `In ${name}, ${place}`, remove));
  }

  await inspect("the message", commit.message);
  await inspect("the name of the author or committer", commit.people.map((person) => person.name).join("\n"));
  for await (const { path, isNew, text, lines } of commit.files()) {
    const inName = await gates.scan(path);
    const file = inName.some(({ code }) => code === "secret_found") ? "a file" : path;
    if (isNew) problems.push(...inName.map((leak) => explainLeak(leak, `In ${name}, the name of ${file}`, remove)));
    for (const leak of await gates.scan(text, path)) {
      if (leak.code === "secret_found" && picomatch.isMatch(path, fixtures, { dot: true })) continue;
      problems.push(explainLeak(leak, `In ${name}, ${file}:${lines[leak.line - 1]}`, remove));
    }
  }
  for (const email of new Set(commit.people.map((person) => person.email))) {
    const objection = await gates.objectionTo(email);
    if (!objection) continue;
    problems.push({
      code: "author_identity",
      message: `In ${name}, the address of the author or committer ${objection}, and the repository may be public.`,
      next: `Set another with git config user.email, or as "identity" in the overlay${sign}. Or add it to the public_emails setting.`,
    });
  }
  return problems;
}

export interface Push {
  /** A remote's name, or a URL. */
  remote: string;
  sha: string;
  branch: string | undefined;
}

/** Looks at every commit that the remote lacks: what a later commit removes is published all the same. */
export async function leaksInPush(context: Context, repo: Repo, { remote, sha, branch }: Push): Promise<Problem[]> {
  const url = repo.gitConfig.remotes.get(remote);
  const isElsewhere = remote !== repo.hosting.remote && parseRemote(url ?? remote)?.kind !== "path";
  const gates = await openGates(context, { overlay: repo.overlay, repo, isElsewhere });
  const inBranch = branch ? await gates.scan(branch) : [];
  const isKnown = inBranch.length > 0 && (await repo.git.resolve(`refs/remotes/${remote}/${branch}`));
  const problems = isKnown ? [] : inBranch.map((leak) => explainLeak(leak, "The branch's name", "Rename the branch."));
  for (const commit of await repo.git.readCommits(sha, url === undefined ? [] : [`--remotes=${remote}`])) {
    const wording = {
      name: `commit ${shortSha(commit.sha)} of ${repo.name}`,
      remove: "Take it out of that commit with git rebase.",
      sign: ", and redo the commit with --reset-author",
    };
    problems.push(...(await leaksInCommit(gates, repo, commit, wording)));
  }
  return problems;
}

/** Looks at the commit that these paths and this message would make, while there is still no history to rewrite. */
export async function leaksInWork(
  context: Context,
  { repo, git }: { repo: Repo; git: GitWorktree },
  paths: readonly string[],
  message: string,
): Promise<Problem[]> {
  const [gates, sha] = await Promise.all([
    openGates(context, { overlay: repo.overlay, repo }),
    git.draft(paths, message),
  ]);
  const wording = { name: `the uncommitted work in ${repo.name}`, remove: "Take out every occurrence.", sign: "" };
  const drafts = await repo.git.readCommits(sha, [`${sha}^@`]);
  return (await Promise.all(drafts.map((draft) => leaksInCommit(gates, repo, draft, wording)))).flat();
}
