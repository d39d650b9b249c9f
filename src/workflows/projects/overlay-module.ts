import { hash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";
import type * as Esbuild from "esbuild";
import { parsedShallow } from "../../core/nesting.js";
import { badUsage, Failure, messageOf } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { replaceFile } from "../files.js";

interface Compiled {
  code: string;
  inputs: [file: string, changedAt: number | undefined][];
}

const changedAt = (file: string) => statSync(file, { throwIfNoEntry: false })?.ctimeMs;

/** The overlay's own files become one script. `teatree` resolves to this t3, so an overlay needs no install. */
async function compile({ packageRoot }: Context, file: string): Promise<Compiled> {
  // It finds its native binary beside itself, so it cannot be bundled.
  const esbuild: typeof Esbuild = createRequire(import.meta.url)("esbuild");
  const meta = { url: pathToFileURL(file).href, dirname: dirname(file), filename: file };
  const { outputFiles, metafile } = await esbuild.build({
    absWorkingDir: dirname(file),
    entryPoints: [file],
    alias: { teatree: join(packageRoot, "api/index.js") },
    define: Object.fromEntries(
      Object.entries(meta).map(([key, value]) => [`import.meta.${key}`, JSON.stringify(value)]),
    ),
    platform: "node",
    format: "cjs",
    packages: "external",
    logLevel: "silent",
    bundle: true,
    metafile: true,
    write: false,
  });
  const inputs = Object.keys(metafile.inputs).map((input) => resolve(dirname(file), input));
  return { code: outputFiles[0]?.text ?? "", inputs: inputs.map((input) => [input, changedAt(input)]) };
}

async function compiledCode(context: Context, file: string): Promise<string> {
  const cache = join(context.home, "compiled", `${hash("sha1", file)}.json`);
  const cached: Compiled | undefined = existsSync(cache) ? JSON.parse(readFileSync(cache, "utf8")) : undefined;
  if (cached?.inputs.every(([input, time]) => changedAt(input) === time)) return cached.code;
  const compiled = await compile(context, file);
  replaceFile(cache, JSON.stringify(compiled));
  return compiled.code;
}

/** A deep literal is too much for V8's parser, and a computed value for whatever walks it next. */
function run(code: string, file: string): unknown {
  const module: { exports: { default?: unknown } } = { exports: {} };
  const names = ["module", "exports", "require", "__dirname"];
  const script = parsedShallow(file, () => compileFunction(code, names, { filename: file }));
  script(module, module.exports, createRequire(file), dirname(file));
  const exported = module.exports.default ?? ("repos" in module.exports ? module.exports : undefined);
  return parsedShallow(file, () => exported);
}

/** What a TypeScript or JavaScript overlay exports. */
export async function evaluateOverlay(context: Context, file: string): Promise<unknown> {
  let exported: unknown;
  try {
    exported = run(await compiledCode(context, file), file);
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw badUsage(
      "bad_overlay",
      `${file}: ${messageOf(error).replace(/^Build failed.*\n|\nRequire stack[^]*/g, "")}`,
      "Correct it, then run the command again.",
      error,
    );
  }
  if (exported) return exported;
  throw badUsage("bad_overlay", `${file} has no default export.`, "End it with export default defineOverlay({ … }).");
}
