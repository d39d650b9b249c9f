// Checks that imports run one way, as docs/architecture.md describes. Usage: node scripts/check-imports.js SOURCE_DIR
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseSync, Visitor } from "oxc-parser";

/** Each may import itself and those after it. */
const spine = ["surfaces", "commands", "workflows", "runtime", "store", "core"];

const mayImport = new Map([
  ...spine.map((layer, index) => [layer, spine.slice(index)]),
  ["adapters", ["adapters", "core"]],
  ["agent", ["agent", "core"]],
]);

/** The files that put the layers together. No layer may import them. */
const wiring = ["main.ts", "compose.ts"];

const layerOf = (path) => path.split("/")[0];

/** A computed path is judged by its fixed start. */
const textOf = (node) => node?.value ?? node?.quasis?.[0].value.cooked;

/** Every module that a file names, whether for its types or its values, and whether at once or lazily. */
function importsOf(program) {
  const found = [];
  const note = ({ source }) => found.push(source);
  new Visitor({
    ImportDeclaration: note,
    ImportExpression: note,
    ExportAllDeclaration: note,
    ExportNamedDeclaration: note,
    TSImportType: note,
    TSExternalModuleReference: ({ expression }) => found.push(expression),
  }).visit(program);
  return found.filter((node) => typeof textOf(node) === "string");
}

function problemsIn(root, file) {
  if (wiring.includes(file)) return [];
  const path = join(root, file);
  const allowed = mayImport.get(layerOf(file));
  if (!allowed) return [`${path}: is in no layer. The layers are ${[...mayImport.keys()].join(", ")}.`];

  const source = readFileSync(path, "utf8");
  const { program, errors } = parseSync(path, source);
  if (errors.length > 0) return [`${path}: does not parse: ${errors[0].message}`];
  return importsOf(program)
    .filter((node) => textOf(node).startsWith(".") && !allowed.includes(layerOf(join(dirname(file), textOf(node)))))
    .map((node) => {
      const line = source.slice(0, node.start).split("\n").length;
      return `${path}:${line}: imports ${textOf(node)}, but may import only from ${allowed.join(", ")}.`;
    });
}

const root = process.argv[2] ?? "src";
const files = readdirSync(root, { recursive: true }).filter((file) => /\.[cm]?[jt]sx?$/.test(file));
const problems = files.length > 0 ? files.flatMap((file) => problemsIn(root, file)) : [`${root}: has no source files.`];

for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
else console.log(`Imports run one way in ${files.length} files.`);
