import * as z from "zod";
import { type HostedForge, type MergeMethod, mergeMethods } from "../../../core/ports/forge.js";
import { type Api, route } from "../api.js";

const factsSchema = z.object({
  owner: z.object({ login: z.string() }),
  archived: z.boolean(),
  private: z.boolean().optional(),
  visibility: z.string().optional(),
  permissions: z.object({ push: z.boolean() }).optional(),
  allow_squash_merge: z.boolean().optional(),
  // GitHub's name for each of these is followed by Gitea's.
  allow_merge_commit: z.boolean().optional(),
  allow_merge_commits: z.boolean().optional(),
  allow_rebase_merge: z.boolean().optional(),
  allow_rebase: z.boolean().optional(),
});

const permissionSchema = z.object({ permission: z.string() });

export const accountSchema = z.object({ login: z.string() }).transform(({ login }) => login);

const readFacts = (api: Api) => api.read("", factsSchema);

/** What the API says of the account's right to push, and of the token's scopes. Throws for an archived repository. */
export async function readAccess(api: Api) {
  const reply = await api.get("");
  const { archived, permissions } = api.parse(reply, factsSchema);
  if (archived) throw api.failures.archived();
  return { mayPush: permissions?.push ?? false, scopes: reply.headers.get("x-oauth-scopes")?.split(/,\s*/) ?? [] };
}

/** A method that the forge says nothing about is worth a try. */
export async function preferredMergeMethod(
  api: Api,
  choices: readonly MergeMethod[] = mergeMethods,
): Promise<MergeMethod | undefined> {
  const facts = await readFacts(api);
  const allowed = {
    squash: facts.allow_squash_merge,
    merge: facts.allow_merge_commit ?? facts.allow_merge_commits,
    rebase: facts.allow_rebase_merge ?? facts.allow_rebase,
  };
  return choices.find((method) => allowed[method] !== false);
}

export const repositoryMethods = (api: Api): Pick<HostedForge, "canWrite" | "visibility"> => ({
  async canWrite(login) {
    const reply = await api.get(route`/collaborators/${login}/permission`);
    if (reply.status === 404) return false;
    // Gitea tells only a repository's administrators about other accounts.
    if (reply.status === 403) return login === (await readFacts(api)).owner.login;
    return ["write", "admin", "owner"].includes(api.parse(reply, permissionSchema).permission);
  },

  async visibility() {
    const facts = await readFacts(api);
    // GitHub sets `private` for an internal repository too.
    if (facts.private === false || facts.visibility === "internal") return "public";
    return facts.private && (facts.visibility ?? "private") === "private" ? "private" : "unknown";
  },
});
