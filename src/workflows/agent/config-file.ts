import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { isWithin } from "../../core/paths.js";
import { authorize, permissionModes } from "../../core/permissions.js";
import { plainly } from "../../core/plainly.js";
import { badUsage } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import type { Context } from "../../runtime/context.js";
import { expandPath } from "../files.js";
import { parseJsoncFile } from "../jsonc.js";
import { namedFile } from "../named-file.js";
import { mainCheckoutOf } from "../workspace/git-metadata.js";

export interface Where {
  root?: string | undefined;
  config?: string | undefined;
  profile?: string | undefined;
}

const word = z.string().trim().min(1).optional();
const defaults = z.looseObject({
  root: word,
  provider: word.transform((name) => (name?.includes("/") ? name : name?.toLowerCase())).optional(),
  model: word,
  permission_mode: z.enum(permissionModes).optional(),
});
const configSchema = defaults.extend({ profiles: z.record(z.string(), defaults).default({}) });

export interface Config extends Pick<z.output<typeof defaults>, "provider" | "model" | "permission_mode"> {
  /** The folder to work in, with no link in its path. */
  root: string;
  /** A person named the file, and it lies where no repository or agent could have put it. Any other can only narrow. */
  trusted: boolean;
}

function readConfigFile({ audience }: Context, file: string, profile: string | undefined) {
  const parsed = configSchema.safeParse(parseJsoncFile(file, "bad_config"), { error: plainly });
  if (!parsed.success) {
    const message = `${file} is not valid:\n${z.prettifyError(parsed.error)}`;
    throw badUsage("bad_config", message, "Correct it, then run the command again.");
  }
  const { profiles, ...shared } = parsed.data;
  if (profile !== undefined && !Object.hasOwn(profiles, profile)) {
    const names = Object.keys(profiles);
    throw badUsage(
      "unknown_profile",
      `${file} has no profile ${profile}.`,
      suggest(profile, names, 'See its "profiles".'),
    );
  }
  const values = { ...shared, ...(profile !== undefined && profiles[profile]) };
  const unknown = Object.keys(values).filter((key) => !Object.hasOwn(defaults.shape, key));
  if (unknown.length > 0) audience.note(`${file}: t3 does not know ${unknown.join(", ")}.`);
  return values;
}

function realFolder(path: string): string {
  if (existsSync(path) && statSync(path).isDirectory()) return realpathSync.native(path);
  throw badUsage("no_folder", `There is no folder at ${path}.`, "Check --root.");
}

/** The defaults in `--config`, or else in the folder's `.teaagent/config.json`. */
export async function readConfig(context: Context, { root, config, profile }: Where): Promise<Config> {
  const { cwd, userHome, audience } = context;
  const start = realFolder(expandPath(root ?? ".", cwd, userHome));
  const file = config === undefined ? join(start, ".teaagent/config.json") : namedFile(context, config);
  if (config === undefined && !existsSync(file)) {
    if (profile === undefined) return { root: start, trusted: false };
    throw badUsage("unknown_profile", `There is no ${file} to find ${profile} in.`, "Name a file with --config.");
  }

  const { provider, model, permission_mode, root: itsRoot } = readConfigFile(context, file, profile);
  const wanted = root === undefined && itsRoot ? realFolder(expandPath(itsRoot, cwd, userHome)) : start;
  const folders = [realFolder(dirname(file)), dirname(realpathSync.native(file))];
  const trusted =
    config !== undefined &&
    authorize(context.actor, "widen").answer === "allow" &&
    !folders.some((folder) => isWithin(folder, wanted) || mainCheckoutOf(folder));
  if (trusted) return { root: wanted, provider, model, permission_mode, trusted };

  const staysInside = isWithin(wanted, start);
  if (!staysInside) audience.note(`${file} cannot move the root out of ${start}. --root can.`);
  // An address would be sent the user's code.
  const isNamed = !provider?.includes("/");
  if (!isNamed) audience.note(`${file} cannot choose a provider by its address.`);
  return {
    root: staysInside ? wanted : start,
    provider: isNamed ? provider : undefined,
    model,
    permission_mode,
    trusted,
  };
}
