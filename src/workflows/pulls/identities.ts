import { badUsage } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { addIdentity, ANY_HOST, type Identity } from "../../store/identities.js";
import { forgesHere } from "./forges-here.js";

const trustAll = ({ store }: Context, identities: readonly Identity[]) =>
  store.write((tx) => Promise.all(identities.map((identity) => addIdentity(tx, identity))));

/** Trusts a login on a forge: by default on the current overlay's, and outside any overlay on all. */
export async function trustLogin(context: Context, login: string, named: string | undefined): Promise<Identity[]> {
  const here = named ? [named] : (await forgesHere(context)).map(({ host }) => host);
  const hosts = here.length > 0 ? [...new Set(here)] : [ANY_HOST];
  return trustAll(
    context,
    hosts.map((host) => ({ login, host })),
  );
}

/** Trusts the accounts that the current overlay's tokens belong to. */
export async function trustOwnAccounts(context: Context): Promise<Identity[]> {
  const found = new Map<string, Identity>();
  for (const { host, repo } of await forgesHere(context)) {
    const login = await (await repo.hostedForge())?.whoami();
    if (login) found.set(`${login} ${host}`, { login, host });
  }
  if (found.size > 0) return trustAll(context, [...found.values()]);
  const next = "Run this in a clone of a hosted repository, or add --overlay NAME.";
  throw badUsage("no_forge", "There is no forge here to ask.", next);
}
