import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import * as z from "zod";
import { failed, type Problem } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { storeFile } from "../../store/store.js";
import { findCheckout, readIfThere } from "./checkouts.js";
import {
  claudeHome,
  type Entry,
  entriesOf,
  isOurStatusline,
  MARKETPLACE,
  openClaudeSettings,
  PLUGIN,
} from "./claude-settings.js";
import { type Change, companionFetches, companionLinks, staleCopies, type Wishes } from "./companions.js";
import { takeSnapshot } from "./take-snapshot.js";

export interface Outcome {
  changes: string[];
  notes: string[];
  problems: Problem[];
}

const marketplaces = z.object({ [MARKETPLACE]: z.object({ installLocation: z.string() }) });

/** What Claude Code's own records say, which it brings into line with its settings only after it has started. */
function registration(context: Context) {
  const read = (name: string) => readIfThere(join(claudeHome(context), "plugins", name)) ?? "{}";
  return {
    from: marketplaces.safeParse(parse(read("known_marketplaces.json"))).data?.[MARKETPLACE].installLocation,
    hasPlugin: read("installed_plugins.json").includes(`"${PLUGIN}"`),
  };
}

async function runClaude(context: Context, program: string, ...args: string[]): Promise<void> {
  const launch = {
    program,
    args: ["plugin", ...args],
    cwd: context.userHome,
    env: context.env,
    signal: context.signal,
  };
  const { code, log } = await (await context.adapters.processes()).capture({ ...launch, timeoutMs: 120_000 });
  if (code !== 0)
    throw failed(
      "claude_failed",
      `claude plugin ${args.join(" ")} failed: ${clip(oneLine(log), 400)}`,
      "Run claude update, then t3 setup.",
    );
}

function isLinkedWorktree(folder: string): boolean {
  const checkout = findCheckout(folder, []);
  return checkout?.gitDirectory !== checkout?.commonDirectory;
}

/** Each reads the file afresh, because Claude Code writes it too. */
const editing = (
  context: Context,
  what: string,
  edit: (settings: ReturnType<typeof openClaudeSettings>) => void,
): Change => ({
  what,
  make() {
    const settings = openClaudeSettings(context);
    edit(settings);
    settings.save();
  },
});

/** What stands between the user's Claude Code and a complete installation. */
export async function planInstall(context: Context, { companion_skills }: Wishes) {
  const [settings, entries] = [openClaudeSettings(context), entriesOf(context)];
  const claude = (await context.adapters.processes()).find("claude", context.env);
  const { marketplace, plugin, statusline } = entries;
  const shown = settings.get(statusline.path);
  const isTheirs = shown !== undefined && !isOurStatusline(shown);
  const notes = [
    ...(claude
      ? []
      : ["Claude Code is not on the PATH. It installs the plugin from its settings when it first starts."]),
    ...(isTheirs ? [`Your own statusline is kept. To show t3's too, have it call ${statusline.value.command}`] : []),
    ...(isLinkedWorktree(context.packageRoot)
      ? [
          `This t3 is in a linked worktree, ${context.packageRoot}, and the plugin and its guard go when that does. Run t3 setup from the main clone to keep them.`,
        ]
      : []),
  ];

  const command = { path: [...statusline.path, "command"], value: statusline.value.command };
  const wanted: Entry[] = [marketplace, plugin, ...(isTheirs ? [] : [shown ? command : statusline])];
  const changes = wanted
    .filter((entry) => !settings.has(entry))
    .map(({ path, value }) =>
      editing(context, `Set ${path.join(".")} in ${settings.file}`, (file) => file.set(path, value)),
    );
  const { from, hasPlugin } = registration(context);
  if (claude && from !== context.packageRoot)
    changes.push({
      what: `Add ${context.packageRoot} as a marketplace`,
      make: () => runClaude(context, claude, "marketplace", "add", context.packageRoot),
    });
  if (claude && !hasPlugin)
    changes.push({ what: `Install ${PLUGIN}`, make: () => runClaude(context, claude, "install", PLUGIN) });
  return { changes: [...changes, ...companionFetches(context, companion_skills)], notes };
}

async function apply(changes: readonly Change[], dryRun: boolean): Promise<string[]> {
  if (!dryRun) for (const change of changes) await change.make();
  return changes.map(({ what }) => what);
}

/** Running it again changes nothing. A dry run does not even create a SQLite store. */
export async function install(context: Context, dryRun: boolean): Promise<Outcome> {
  const hasStore = context.store.isShared || existsSync(storeFile(context.home));
  const settings =
    dryRun && !hasStore ? { companion_skills: [], excluded_skills: [] } : await readSettings(context, undefined);
  const { changes, notes } = await planInstall(context, settings);
  const made = [...(hasStore ? [] : [`Create the store in ${context.home}`]), ...(await apply(changes, dryRun))];
  made.push(...(await apply(companionLinks(context, settings), dryRun)));
  if (!dryRun) notes.push(...(await takeSnapshot(context)).warnings);
  return { changes: made, notes, problems: staleCopies(context, settings) };
}

/** The store, the workspaces and the overlays stay. */
export async function uninstall(context: Context, dryRun: boolean): Promise<Outcome> {
  const [settings, { marketplace, plugin, statusline }] = [openClaudeSettings(context), entriesOf(context)];
  const claude = (await context.adapters.processes()).find("claude", context.env);
  const { from, hasPlugin } = registration(context);
  const changes: Change[] = [];
  if (claude && hasPlugin)
    changes.push({ what: `Uninstall ${PLUGIN}`, make: () => runClaude(context, claude, "uninstall", PLUGIN) });
  if (claude && from)
    changes.push({
      what: "Forget the marketplace",
      make: () => runClaude(context, claude, "marketplace", "remove", MARKETPLACE),
    });
  const ours = [marketplace, plugin, ...(isOurStatusline(settings.get(statusline.path)) ? [statusline] : [])];
  for (const { path } of ours.filter((entry) => settings.get(entry.path) !== undefined))
    changes.push(editing(context, `Remove ${path.join(".")} from ${settings.file}`, (file) => file.remove(path)));
  changes.push(...companionLinks(context, { companion_skills: [], excluded_skills: [] }));
  return { changes: await apply(changes, dryRun), notes: [], problems: [] };
}
