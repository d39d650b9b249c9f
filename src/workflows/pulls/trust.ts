import type { HostedRepo } from "../../core/ports/forge.js";
import { ANY_HOST, listIdentities, plainLogin } from "../../store/identities.js";
import type { Job } from "../job.js";
import type { Repo } from "../projects/project.js";

export const hostOf = ({ url }: HostedRepo): string => new URL(url).host;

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
  const here = (await listIdentities(context.store)).filter(
    ({ host }) => host === ANY_HOST || host === hostOf(hosting.forge),
  );
  const trusted = [...here.map(({ login }) => login), ...settings.user_identity_aliases.map(plainLogin)];
  if (author && trusted.includes(plainLogin(author))) return false;
  return (await (await repo.hostedForge())?.visibility()) !== "private";
}
