import * as z from "zod";
import { setting } from "./setting.js";

const companion = z.strictObject({
  url: z.string().regex(/^[^-]/, "use the address or the path of a git repository"),
  commit: z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, "pin a full commit SHA, never a branch or a tag"),
});

/** How t3 behaves inside Claude Code. */
export const pluginSettings = {
  autoload: setting(() => z.boolean(), false, "Every Claude Code conversation starts with teatree engaged."),
  excluded_skills: setting(() => z.array(z.string().min(1)), [], "Skills that t3 never loads or waits for.", []),
  companion_skills: setting(
    () => z.array(companion),
    [],
    'Repositories of other people\'s skills for t3 setup to install, as [{"url": …, "commit": …}].',
    [],
  ),
  protected_branches: setting(
    () => z.array(z.string().min(1)),
    ["main", "master"],
    "Branches that the guard protects besides the base and the default. * matches anything.",
    [],
  ),
  goal_max_blocks: setting(() => z.int().min(1).max(20), 3, "How often a red goal keeps one turn from ending.", []),
};
