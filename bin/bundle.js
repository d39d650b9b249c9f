// A bundle is one file: the length of its index, the index as JSON, and then each chunk's source and V8 code cache.
// A process keeps the file open and reads chunks as it needs them, so a rebuild never disturbs one that is running.
const { openSync, readSync } = require("node:fs");
const { Script } = require("node:vm");

const LENGTH_BYTES = 4;

const compile = (name, source, cachedData) => new Script(source, { filename: name, cachedData });

/** Compiles every function now, so that no later start has to. V8 accepts a cache only under its usual flags. */
function codeCache(name, source) {
  const { setFlagsFromString } = require("node:v8");
  setFlagsFromString("--no-lazy");
  const script = compile(name, source);
  setFlagsFromString("--lazy");
  return script.createCachedData();
}

/** `chunks` are pairs of a name and its CommonJS. `stamp` lets whoever opens the bundle tell whether it is fresh. */
exports.encodeBundle = (chunks, stamp) => {
  const parts = [];
  let size = 0;
  function append(part) {
    parts.push(part);
    size += part.length;
    return [size - part.length, part.length];
  }

  const places = {};
  for (const [name, code] of chunks) {
    const source = `(function (module, exports, require) {${code}\n})`;
    places[name] = { source: append(Buffer.from(source)), cache: append(codeCache(name, source)) };
  }
  const index = Buffer.from(JSON.stringify({ stamp, places, size }));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(index.length);
  return Buffer.concat([length, index, ...parts]);
};

/** Throws if the file is missing or is not a whole bundle. */
exports.openBundle = (file) => {
  const descriptor = openSync(file, "r");
  function read(position, length) {
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(descriptor, bytes, 0, length, position) < length) throw new Error(`${file} is cut short.`);
    return bytes;
  }

  const indexLength = read(0, LENGTH_BYTES).readUInt32LE();
  const { stamp, places, size } = JSON.parse(read(LENGTH_BYTES, indexLength));
  const readPart = ([offset, length]) => read(LENGTH_BYTES + indexLength + offset, length);
  readPart([size - 1, 1]);

  const modules = new Map();
  function load(name) {
    if (!Object.hasOwn(places, name)) return require(name);
    if (!modules.has(name)) {
      const chunk = { exports: {} };
      modules.set(name, chunk);
      const { source, cache } = places[name];
      compile(name, readPart(source).toString(), readPart(cache)).runInThisContext()(chunk, chunk.exports, load);
    }
    return modules.get(name).exports;
  }
  return { stamp, load };
};
