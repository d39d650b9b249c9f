import * as z from "zod";
import { type HostedRepo, type MergeMethod, mergeMethods } from "../../core/ports/forge.js";
import { failed } from "../../core/problems.js";
import { type Api, route } from "./api.js";

const factsSchema = z.object({
  owner: z.object({ login: z.string() }),
  archived: z.boolean(),
  permissions: z.object({ push: z.boolean() }).optional(),
  allow_squash_merge: z.boolean().optional(),
  // GitHub's name for each of these is followed by Gitea's.
  allow_merge_commit: z.boolean().optional(),
  allow_merge_commits: z.boolean().optional(),
  allow_rebase_merge: z.boolean().optional(),
  allow_rebase: z.boolean().optional(),
});

const permissionSchema = z.object({ permission: z.string() });

/** What a repository allows, and to whom. GitHub and Gitea tell it alike. */
export function repositoryOf(api: Api, { url, repo }: HostedRepo) {
  let known: z.infer<typeof factsSchema> | undefined;
  const readFacts = async () => (known ??= await api.read("", factsSchema));

  async function verifyAccess(): Promise<void> {
    known = undefined;
    const { archived, permissions } = await readFacts();
    if (archived) throw failed("forge_error", `${repo} is archived, so it is read-only.`, `Unarchive ${url}/${repo}.`);
    if (!permissions?.push) throw api.failures.tokenRejected(`The token may read ${repo}, but not push to it.`);
  }

  async function canWrite(login: string): Promise<boolean> {
    const reply = await api.get(route`/collaborators/${login}/permission`);
    if (reply.status === 404) return false;
    // Gitea tells only a repository's administrators about other accounts.
    if (reply.status === 403) return login === (await readFacts()).owner.login;
    return ["write", "admin", "owner"].includes(api.parse(reply, permissionSchema).permission);
  }

  /** A method that the forge says nothing about is worth a try. */
  async function preferredMergeMethod(): Promise<MergeMethod | undefined> {
    const facts = await readFacts();
    const allowed = {
      squash: facts.allow_squash_merge,
      merge: facts.allow_merge_commit ?? facts.allow_merge_commits,
      rebase: facts.allow_rebase_merge ?? facts.allow_rebase,
    };
    return mergeMethods.find((method) => allowed[method] !== false);
  }

  return { verifyAccess, canWrite, preferredMergeMethod };
}
