import type { HostedRepo } from "../../core/ports/forge.js";
import type { Settings } from "../../runtime/settings.js";
import { ANY_HOST, type Identity, listIdentities, plainLogin } from "../../store/identities.js";
import type { Reader } from "../../store/store.js";
import type { Job } from "../job.js";
import type { Repo } from "../projects/project.js";

export const hostOf = ({ url }: HostedRepo): string => new URL(url).host;

/** The stored identities, and the aliases, which hold on every forge. */
export const trustedIdentities = async (store: Reader, { user_identity_aliases }: Settings): Promise<Identity[]> => [
  ...(await listIdentities(store)),
  ...user_identity_aliases.map((login) => ({ login: plainLogin(login), host: ANY_HOST })),
];

/**
 * Whether a pull request may be hostile: anyone can open one in this repository, and its author is not one of the user's
 * identities. An unknown author or visibility counts against it.
 */
export async function isAdversarial(
  { context, settings }: Pick<Job, "context" | "settings">,
  repo: Repo,
  author: string | undefined,
): Promise<boolean> {
  const { hosting } = repo;
  if (hosting.kind === "local") return false;
  const isAuthor = ({ login, host }: Identity) =>
    author && login === plainLogin(author) && [ANY_HOST, hostOf(hosting.forge)].includes(host);
  if ((await trustedIdentities(context.store, settings)).some(isAuthor)) return false;
  return (await (await repo.hostedForge())?.visibility()) !== "private";
}
