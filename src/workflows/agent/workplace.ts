import type { Overlay } from "../../core/overlay.js";
import type { Scope } from "../../core/run-options.js";
import type { Context } from "../../runtime/context.js";
import { listRegistrations } from "../projects/registrations.js";
import { mainCheckoutOf } from "../workspace/git-metadata.js";
import { type Config, readConfig, type Where } from "./config-file.js";

export interface Workplace {
  config: Config;
  /** Undefined where no overlay's file has anything to say. */
  overlay: Overlay | undefined;
  scope: Scope;
}

/** Where a command's runs and memories belong. A repository's worktrees and subfolders all share its own. */
export async function findWorkplace(context: Context, where: Where): Promise<Workplace> {
  const config = await readConfig(context, where);
  const root = mainCheckoutOf(config.root);
  const mayHaveOverlay = context.overlay ?? (root && (await listRegistrations(context)).length > 0);
  const overlay = mayHaveOverlay ? await (await import("../projects/overlays.js")).overlayAt(context, root) : undefined;
  if (!overlay) return { config, overlay, scope: { overlay: root ?? "", repo: root ?? config.root } };
  const repo = overlay.repos.find(({ path }) => path === root)?.path ?? "";
  return { config, overlay, scope: { overlay: overlay.id, repo } };
}

export const findScope = async (context: Context, where: Where): Promise<Scope> =>
  (await findWorkplace(context, where)).scope;
