// Runs the bundle, building it first when it is missing or stale. Building on first use, and not in an npm script,
// is what lets `npm install -g` work from a git URL and with scripts turned off.
const { statSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { openBundle } = require("./bundle.js");

const root = dirname(__dirname);

/** The hook runs before every tool call, so it has a small bundle of its own, with few sources to check. */
const entries = { t3: "src/main.ts", hook: "src/surfaces/hooks/main.ts" };

/** Where a bundle may be: in the package, or in the user's cache when the package is read-only. */
function* bundleFiles(kind) {
  // It holds compiled code, which suits only one version of Node.
  const name = `${kind}-${process.version}-${process.arch}.bundle`;
  yield join(root, "dist", name);
  yield join(process.env.XDG_CACHE_HOME || join(require("node:os").homedir(), ".cache"), "teatree", root, name);
}

/** The change time, unlike the modification time, cannot be set back by a tool that unpacks or copies files. */
const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.ctimeMs;

const isFresh = (stamp) => stamp.root === root && stamp.inputs.every(([file, time]) => changedAt(file) === time);

function freshBundle(kind) {
  for (const file of bundleFiles(kind)) {
    try {
      const bundle = openBundle(file);
      if (isFresh(bundle.stamp)) return bundle;
    } catch {
      // There is no usable bundle here.
    }
  }
  return undefined;
}

async function load(kind) {
  const build = () => require("./build.js").build(root, entries[kind], [...bundleFiles(kind)], changedAt);
  return (freshBundle(kind) ?? (await build())).load("./main.js");
}

exports.launch = async () => (await load("t3")).main(root);

exports.launchHook = async () => (await load("hook")).main(root, () => load("t3"));
