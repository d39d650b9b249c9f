const fs = require("node:fs");
const { basename, join } = require("node:path");
const { pathToFileURL } = require("node:url");

/** A process that is still running may yet load a chunk of the bundle that it started with. */
const KEEP_OLD_BUNDLES_MS = 24 * 3600 * 1000;

function stop(message, next) {
  console.error(`error: ${message}\nnext: ${next}`);
  process.exit(1);
}

function loadEsbuild(root) {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 19))
    stop(`t3 needs Node 20.19 or later, not ${process.version}.`, "Update Node.");
  try {
    return require("esbuild");
  } catch {
    return stop("t3's dependencies are not installed.", `Run npm ci in ${root}`);
  }
}

/** Only ES modules can be split into chunks, but CommonJS loads much faster, so the chunks are converted. */
async function bundle(root) {
  const esbuild = loadEsbuild(root);
  const { outputFiles, metafile } = await esbuild.build({
    absWorkingDir: root,
    entryPoints: ["src/main.ts"],
    outdir: "dist",
    platform: "node",
    format: "esm",
    target: "node20.19",
    mainFields: ["module", "main"],
    define: { "import.meta.url": JSON.stringify(pathToFileURL(join(root, "package.json")).href) },
    bundle: true,
    splitting: true,
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: "none",
    metafile: true,
    write: false,
  });
  const toCommonJs = { format: "cjs", minifyWhitespace: true, supported: { "dynamic-import": false } };
  const chunks = await Promise.all(
    outputFiles.map(async ({ path, text }) => [basename(path), (await esbuild.transform(text, toCommonJs)).code]),
  );
  return { chunks, sources: Object.keys(metafile.inputs).filter((file) => file.startsWith("src/")) };
}

function makeFolder(candidates) {
  for (const parent of candidates) {
    try {
      fs.mkdirSync(parent, { recursive: true });
      const folder = fs.mkdtempSync(join(parent, "bundle-"));
      fs.chmodSync(folder, 0o755);
      return { parent, folder };
    } catch {
      // Try the next place.
    }
  }
  return stop(
    `t3 cannot write its build to ${candidates.join(" or ")}.`,
    "Set XDG_CACHE_HOME to a folder that you can write to.",
  );
}

/** Builds into a new folder and then switches to it with one rename, so that concurrent starts are safe. */
exports.build = async (root, candidates, changedAt) => {
  const { chunks, sources } = await bundle(root);
  const { parent, folder } = makeFolder(candidates);
  for (const [name, code] of [...chunks, ["package.json", '{"type":"commonjs"}']])
    fs.writeFileSync(join(folder, name), code);

  const entry = join(folder, "main.js");
  const inputs = [...sources, "package.json", "bin/build.js"].map((file) => [file, changedAt(file)]);
  fs.writeFileSync(join(folder, "current.json"), JSON.stringify({ root, entry, inputs }));
  fs.renameSync(join(folder, "current.json"), join(parent, "current.json"));

  for (const old of fs.readdirSync(parent).map((name) => join(parent, name))) {
    const age = Date.now() - (fs.statSync(old, { throwIfNoEntry: false })?.mtimeMs ?? Infinity);
    if (age > KEEP_OLD_BUNDLES_MS) fs.rmSync(old, { recursive: true, force: true });
  }
  return entry;
};
