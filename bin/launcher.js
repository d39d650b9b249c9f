// Runs the bundle, building it first when it is missing or stale. Building on first use, and not in an npm script,
// is what lets `npm install -g` work from a git URL and with scripts turned off.
const { readFileSync, statSync } = require("node:fs");
const { dirname, join } = require("node:path");

const root = dirname(__dirname);

/** Where a bundle may be: in the package, or in the user's cache when the package is read-only. */
function* outputFolders() {
  yield join(root, "dist");
  const cache = process.env.XDG_CACHE_HOME || join(require("node:os").homedir(), ".cache");
  yield join(cache, "teatree", encodeURIComponent(root));
}

const changedAt = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.ctimeMs;

function freshBundle() {
  for (const folder of outputFolders()) {
    try {
      const stamp = JSON.parse(readFileSync(join(folder, "current.json"), "utf8"));
      if (stamp.root === root && stamp.inputs.every(([file, time]) => changedAt(file) === time)) return stamp.entry;
    } catch {
      // There is no usable bundle here.
    }
  }
  return undefined;
}

exports.launch = async () => {
  const entry = freshBundle() ?? (await require("./build.js").build(root, [...outputFolders()], changedAt));
  await require(entry).main(root);
};
