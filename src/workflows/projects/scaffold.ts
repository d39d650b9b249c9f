import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { badUsage } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { isFile, replaceFile } from "../files.js";
import { detectCommands } from "./detect.js";
import { readOverlayFile } from "./overlay-file.js";
import { currentPlace, implicitOverlay } from "./overlays.js";
import { registerOverlay, requireFreeName } from "./register.js";

const json = (value: unknown) => JSON.stringify(value, null, 2);
const list = (items: readonly string[]) => `[${items.map(json).join(", ")}]`;

function overlaySource(name: string, root: string | undefined): string {
  const { setup, checks } = root ? detectCommands(root) : { setup: [], checks: ["git show --check"] };
  const repo = root ? implicitOverlay(root).name : name;
  return `import { defineOverlay } from "teatree";

export default defineOverlay({
  name: ${json(name)},
  repos: [
    {
      name: ${json(repo)},
      path: ${json(root ?? ".")},${root ? "" : " // Point this at your own clone."}
      setup: ${list(setup)},
      checks: ${list(checks)},
      // copy: [".env"],
      // database: { kind: "postgres", url: "postgres://localhost/postgres", template: "app_dev" },
      // services: { web: { run: "npm run dev", ready: "/" } },
    },
  ],
  // Every agent that works for this overlay reads the skills in these folders.
  skills: ["skills"],
  commands: {
    hello: { summary: "Show that the overlay works", run: () => ${json(`Hello from ${name}.`)} },
  },
});
`;
}

const skillSource = (name: string) => `---
name: ${name}
description: How work is done in the ${name} repositories.
---

Follow the conventions of the code around your change.
`;

/**
 * Writes a TypeScript overlay and registers it. It describes the repository that the caller is in, if that has no
 * overlay yet. Otherwise its own folder becomes the repository, so that it works before it is edited.
 */
export async function scaffoldOverlay(
  context: Context,
  name: string,
  dir: string,
): Promise<{ file: string; files: string[] }> {
  if (isFile(dir) || (existsSync(dir) && readdirSync(dir).length > 0)) {
    throw badUsage("folder_not_empty", `${dir} is not an empty folder.`, "Name a new one.");
  }
  const file = join(dir, "overlay.ts");
  await requireFreeName(context.store, context.userHome, name, file);
  // A repository in two overlays would make every command run there ask which is meant.
  const place = await currentPlace({ ...context, overlay: undefined });
  const root = place?.overlay.id === place?.root ? place?.root : undefined;
  const manifest = {
    name: `teatree-overlay-${name.toLowerCase()}`,
    version: "0.1.0",
    type: "module",
    main: "overlay.ts",
  };
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    skipLibCheck: true,
    paths: { teatree: [join(context.packageRoot, "api/index.d.ts")] },
  };
  const files = {
    "overlay.ts": overlaySource(name, root),
    "package.json": `${json(manifest)}\n`,
    "tsconfig.json": `${json({ compilerOptions })}\n`,
    [`skills/${name}/SKILL.md`]: skillSource(name),
  };
  for (const [path, content] of Object.entries(files)) replaceFile(join(dir, path), content, 0o644);
  if (!root) await (await context.adapters.git()).create(dir);
  await registerOverlay(context, await readOverlayFile(context, file), file);
  return { file, files: Object.keys(files) };
}
