// Runs the bundle, building it first when it is missing or stale. Building on first use, and not in an npm script,
// is what lets `npm install -g` work from a git URL and with scripts turned off.
const { statSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { openBundle } = require("./bundle.js");

const root = dirname(__dirname);

/** Where the bundle may be: in the package, or in the user's cache when the package is read-only. */
function* bundleFiles() {
  // It holds compiled code, which suits only one version of Node.
  const name = `node-${process.version}-${process.arch}.bundle`;
  yield join(root, "dist", name);
  yield join(process.env.XDG_CACHE_HOME || join(require("node:os").homedir(), ".cache"), "teatree", root, name);
}

/** The change time, unlike the modification time, cannot be set back by a tool that unpacks or copies files. */
const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.ctimeMs;

const isFresh = (stamp) => stamp.root === root && stamp.inputs.every(([file, time]) => changedAt(file) === time);

function freshBundle() {
  for (const file of bundleFiles()) {
    try {
      const bundle = openBundle(file);
      if (isFresh(bundle.stamp)) return bundle;
    } catch {
      // There is no usable bundle here.
    }
  }
  return undefined;
}

exports.launch = async () => {
  const bundle = freshBundle() ?? (await require("./build.js").build(root, [...bundleFiles()], changedAt));
  await bundle.load("./main.js").main(root);
};
