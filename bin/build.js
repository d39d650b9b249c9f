const { randomUUID } = require("node:crypto");
const fs = require("node:fs");
const { basename, dirname, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { encodeBundle, openBundle } = require("./bundle.js");

/** File systems stamp files from a clock that can lag ours by a few milliseconds. */
const CLOCK_LAG_MS = 12;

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

/** The AI and MCP SDKs use all of zod. With a copy of their own, they do not enlarge the part that every command loads. */
const separateZod = {
  name: "separate-zod",
  setup(build) {
    build.onResolve({ filter: /^(zod|\.)/ }, async ({ path, importer, resolveDir, kind, namespace, pluginData }) => {
      const wanted =
        namespace === "sdk-zod" || (path.startsWith("zod") && /@(ai-sdk|modelcontextprotocol)/.test(importer));
      if (!wanted || pluginData) return undefined;
      return { ...(await build.resolve(path, { resolveDir, kind, pluginData: true })), namespace: "sdk-zod" };
    });
    build.onLoad({ filter: /./, namespace: "sdk-zod" }, ({ path }) => ({
      contents: fs.readFileSync(path),
      resolveDir: dirname(path),
    }));
  },
};

const urlLiteral = (path) => JSON.stringify(pathToFileURL(path).href);

/** The SQLite driver loads in a fraction of the time from the bundle. Its own URL leads it to its native addon. */
const locateSqlite = {
  name: "locate-sqlite",
  setup(build) {
    build.onLoad({ filter: /@photostructure.sqlite.dist.index/ }, ({ path }) => ({
      contents: fs.readFileSync(path, "utf8").replaceAll("import.meta.url", () => urlLiteral(path)),
    }));
  },
};

/** These take 4 ms to load. Most commands import them somewhere and never call them, so they load at the first call. */
const deferred = ["node:crypto", "node:fs/promises"];

const deferBuiltins = {
  name: "defer-builtins",
  setup(build) {
    const source = join(build.initialOptions.absWorkingDir, "src");
    build.onResolve({ filter: /^node:/ }, ({ path, importer }) =>
      deferred.includes(path) && importer.startsWith(source) ? { path, namespace: "deferred" } : undefined,
    );
    build.onLoad({ filter: /./, namespace: "deferred" }, ({ path }) => ({
      contents: Object.keys(require(path))
        .filter((name) => /^[a-z]/.test(name) && typeof require(path)[name] === "function")
        .map((name) => `export const ${name} = (...args) => process.getBuiltinModule("${path}").${name}(...args);`)
        .join("\n"),
    }));
  },
};

/**
 * esbuild would export through getters, which cost a command a twentieth of its time. Only a variable that is assigned
 * later needs one, as those in a lazy `__esm` wrapper are. A test checks that no other chunk exports such a variable.
 */
function withPlainExports(chunk) {
  const asObject = (_, names) => `module.exports={__esModule:true,${names.replace(/([\w$]+) as ([\w$]+)/g, "$2:$1")}}`;
  return chunk.includes("__esm(") ? chunk : chunk.replace(/export\{([^}]*)\};\s*$/, asObject);
}

/** Only ES modules can be split into chunks, but CommonJS loads much faster, so the chunks are converted. */
async function makeChunks(root, entry) {
  const esbuild = loadEsbuild(root);
  const { outputFiles, metafile } = await esbuild.build({
    absWorkingDir: root,
    entryPoints: [entry],
    outdir: "dist",
    platform: "node",
    format: "esm",
    target: "node20.19",
    mainFields: ["module", "main"],
    define: { "import.meta.url": urlLiteral(join(root, "package.json")) },
    bundle: true,
    plugins: [separateZod, locateSqlite, deferBuiltins],
    splitting: true,
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: "none",
    logLevel: "silent",
    metafile: true,
    write: false,
  });
  const toCommonJs = { format: "cjs", minifyWhitespace: true, supported: { "dynamic-import": false } };
  const convert = async ({ path, text }) => [
    `./${basename(path)}`,
    (await esbuild.transform(withPlainExports(text), toCommonJs)).code,
  ];
  return {
    chunks: await Promise.all(outputFiles.map(convert)),
    sources: Object.keys(metafile.inputs).filter((file) => !/^(sdk-zod|deferred):/.test(file)),
  };
}

exports.makeChunks = makeChunks;

/** The files whose change makes the bundle stale. A dependency's manifest stands for all of its files. */
function inputsOf(root, sources) {
  const manifestOf = (file) => file.replace(/^(.*node_modules\/(@[^/]+\/)?[^/]+)\/.*/, "$1/package.json");
  const files = new Set([...sources.map(manifestOf), "package.json", "bin/build.js", "bin/bundle.js"]);
  return [...files].map((file) => join(root, file));
}

/** One rename puts the whole bundle in place, so concurrent starts are safe. */
function publish(file, content) {
  fs.mkdirSync(dirname(file), { recursive: true });
  const draft = `${file}.${randomUUID()}`;
  try {
    fs.writeFileSync(draft, content, { flush: true });
    const bundle = openBundle(draft);
    fs.renameSync(draft, file);
    return bundle;
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Builds an entry's bundle into the first of `files` that can be written, and opens it. */
exports.build = async (root, entry, files, changedAt) => {
  const start = Date.now() - CLOCK_LAG_MS;
  const { chunks, sources } = await makeChunks(root, entry).catch(({ message }) =>
    stop(`t3 could not be built. ${message}`, `Correct the source or run npm ci in ${root}, or install t3 again.`),
  );
  const inputs = inputsOf(root, sources).map((file) => {
    const time = changedAt(file);
    // A file that was saved during the build may have been read before it was, so the next start builds again.
    return [file, time >= start && time <= Date.now() + 1 ? null : time];
  });
  const content = encodeBundle(chunks, { root, inputs });

  const reasons = [];
  for (const file of files) {
    try {
      return publish(file, content);
    } catch (error) {
      reasons.push(error.message);
    }
  }
  return stop(
    `t3 cannot save its build: ${reasons.join("; ")}`,
    "Set XDG_CACHE_HOME to a folder that you can write to.",
  );
};
