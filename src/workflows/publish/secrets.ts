import { Failure, type Problem } from "../../core/problems.js";
import { shortSha } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Repo } from "../projects/project.js";

async function secretsIn(context: Context, repo: Repo, text: string, path: string): Promise<string[]> {
  const token = await repo.token();
  // Gitea's tokens look like any hash, so only knowing this one finds it.
  return [
    ...(token && text.includes(token) ? ["the forge's token"] : []),
    ...(await (await context.adapters.secretScanner())(text, path)).map(({ kind }) => kind),
  ];
}

/** Looks at what every outgoing commit adds, and at its message: a secret that a later commit removes still leaks. */
export async function refuseSecretCommits(context: Context, repo: Repo, remote: string, sha: string): Promise<void> {
  const problems: Problem[] = [];
  for (const { commit, path, text } of await repo.git.outgoingText(remote, sha, repo.config.allow_secrets_in)) {
    const kinds = await secretsIn(context, repo, text, path ?? "message.txt");
    if (kinds.length === 0) continue;
    problems.push({
      code: "secret_found",
      message: `Nothing was pushed to ${repo.name}: commit ${shortSha(commit)} has a secret (${kinds.join(", ")}) in ${path ?? "its message"}.`,
      next: 'Take it out of the commits with git rebase, and revoke it if it is real. For a harmless fixture, list the path under "allow_secrets_in" in the overlay.',
    });
  }
  if (problems.length > 0) throw new Failure("refused", problems.slice(0, 20));
}

/** One sentence if a text that is about to be published holds a secret. */
export async function secretInText(context: Context, repo: Repo, what: string, text: string): Promise<string[]> {
  const kinds = repo.hosting.kind === "hosted" ? await secretsIn(context, repo, text, "text.md") : [];
  return kinds.length > 0 ? [`${what} has a secret in it (${kinds.join(", ")}).`] : [];
}
