import { hash } from "node:crypto";
import { join } from "node:path";
import { agentEnvironment, credentialPaths, pickVariables } from "../../core/environment.js";
import type { Overlay } from "../../core/overlay.js";
import type { Environment } from "../../core/ports/processes.js";
import type { Confinement, Sandbox } from "../../core/ports/sandbox.js";
import { asFailure, hasCode, refused } from "../../core/problems.js";
import { registryHosts } from "../../core/registries.js";
import type { Context } from "../../runtime/context.js";
import type { Settings } from "../../runtime/settings.js";
import { leadsInto } from "../files.js";
import { gitMetadata } from "./git-metadata.js";

const warned = new WeakSet<Context["adapters"]>();

/** The sandbox to use, known to work. Undefined if the setting turns it off, or can do without one that is missing. */
export async function findSandbox(context: Context, settings: Pick<Settings, "sandbox">): Promise<Sandbox | undefined> {
  if (settings.sandbox === "off") return undefined;
  const sandbox = await context.adapters.sandbox();
  try {
    await sandbox.probe();
    return sandbox;
  } catch (error) {
    if (!hasCode(error, "sandbox_unavailable")) throw error;
    const { message, problems } = asFailure(error);
    const next = problems[0]?.next ?? "";
    if (settings.sandbox === "required")
      throw refused("needs_sandbox", `The sandbox setting is required. ${message}`, next);
    if (!warned.has(context.adapters)) context.audience.note(`The project's code runs unconfined. ${message} ${next}`);
    warned.add(context.adapters);
    return undefined;
  }
}

export const hiddenPaths = ({ home, userHome, env }: Context): string[] => [home, ...credentialPaths(userHome, env)];

/** The environment of an agent, and of code that one could have written, with what the overlay lets through. */
export function overlayEnvironment({ env }: Context, overlay: Overlay | undefined): Environment {
  const { repos = [], slack, notion } = overlay ?? {};
  const sources = [...repos.map(({ forge }) => forge?.token), slack?.bot_token, slack?.user_token, notion?.token];
  const tokens = sources.flatMap((source) => (source && "env" in source ? source.env : []));
  const passed = overlay?.pass_env.filter((name) => !tokens.includes(name)) ?? [];
  return { ...pickVariables(env, (name) => passed.includes(name)), ...agentEnvironment(env) };
}

/** What a command may do that works in these folders: write there, and reach the registries and the overlay's hosts. */
export async function confinementIn(
  context: Context,
  overlay: Overlay | undefined,
  folders: readonly string[],
): Promise<Confinement> {
  const checkouts = overlay?.repos.map(({ path }) => path) ?? [];
  const hidden = hiddenPaths(context);
  const liesIn = (path: string, places: readonly string[]) => places.some((place) => leadsInto(path, place));
  return {
    writable: [...folders],
    // To be read-only is to be readable, and a `.git` that an agent left may lead anywhere.
    readOnly: folders.flatMap(gitMetadata).filter((path) => liesIn(path, folders) || !liesIn(path, hidden)),
    hidden,
    allowedHosts: [
      ...(await registryHosts(context.userHome, context.env, checkouts)),
      ...(overlay?.allowed_hosts ?? []),
    ],
    reaches: [],
    sockets: [],
    listens: [],
    cacheDir: join(context.home, "caches", hash("sha1", overlay?.id ?? folders.join()).slice(0, 16)),
  };
}
