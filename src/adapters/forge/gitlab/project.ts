import * as z from "zod";
import type { HostedForge } from "../../../core/ports/forge.js";
import { type Api, route } from "../api.js";
import { isFlaggedProtected } from "../branches.js";
import { isHidden } from "../failures.js";
import { hasName } from "../rows.js";

const DEVELOPER = 30;

const projectSchema = z.object({
  archived: z.boolean(),
  visibility: z.string().optional(),
  builds_access_level: z.string().optional(),
  merge_method: z.string(),
  squash_option: z.string().optional(),
  merge_trains_enabled: z.boolean().nullish(),
  only_allow_merge_if_pipeline_succeeds: z.boolean().nullish(),
});

export type Project = z.infer<typeof projectSchema>;

const accountSchema = z.object({ id: z.number(), username: z.string(), is_admin: z.boolean().optional() });
const memberSchema = z.object({ access_level: z.number(), state: z.string() });
const tokenSchema = z.object({ scopes: z.array(z.string()) });

/** A fine-grained token has the one scope "granular", whatever it may do. */
const mayWrite = (scope: string) => scope === "api" || scope === "granular";

export const readProject = (api: Api) => api.read("", projectSchema);
export const readAccount = (api: Api) => api.server.read("/user", accountSchema);

/** Unlike the project's own `permissions`, this counts a role inherited from any group. */
async function isDeveloper(api: Api, id: number): Promise<boolean> {
  const reply = await api.get(route`/members/all/${id}`);
  if (isHidden(reply)) return false;
  const { access_level, state } = api.parse(reply, memberSchema);
  return state === "active" && access_level >= DEVELOPER;
}

type ProjectMethods = Pick<HostedForge, "verifyAccess" | "whoami" | "canWrite" | "visibility" | "isProtected">;

export const projectMethods = (api: Api): ProjectMethods => ({
  async verifyAccess() {
    if ((await readProject(api)).archived) throw api.failures.archived();
    const { id, is_admin } = await readAccount(api);
    if (!is_admin && !(await isDeveloper(api, id))) throw api.failures.cannotPush();
    // An OAuth token, such as glab's, cannot be asked about in this way.
    const reply = await api.server.get("/personal_access_tokens/self");
    if (reply.status === 200 && !api.parse(reply, tokenSchema).scopes.some(mayWrite))
      throw api.failures.tokenRejected('The token lacks the scope "api", so it can only read.');
  },

  whoami: async () => (await readAccount(api)).username,

  async canWrite(login) {
    const accounts = await api.server.read(route`/users?username=${login}`, z.array(accountSchema));
    const account = accounts.find(({ username }) => hasName([username], login));
    return account !== undefined && isDeveloper(api, account.id);
  },

  async visibility() {
    const { visibility } = await readProject(api);
    if (visibility === "private") return "private";
    return visibility === "public" || visibility === "internal" ? "public" : "unknown";
  },

  isProtected: (branch) => isFlaggedProtected(api, route`/repository/branches/${branch}`),
});
