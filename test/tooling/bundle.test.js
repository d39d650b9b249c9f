import { parseSync, Visitor } from "oxc-parser";
import { expect, test } from "vitest";
import { makeChunks } from "../../bin/build.js";
import { projectRoot } from "../support/scratch.js";

/** The variables that a chunk exports as plain values, and that one of its functions assigns. */
function staleExports([name, code]) {
  const { program } = parseSync(name, code, { sourceType: "script" });
  const exported = /__esModule:(?:true|!0),([^}]*)\};?\s*$/.exec(code)?.[1].split(",") ?? [];
  const locals = new Set(exported.map((entry) => entry.split(":").at(-1)));
  const assigned = [];
  let depth = 0;
  const functions = ["FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression"];
  new Visitor({
    ...Object.fromEntries(
      functions.flatMap((type) => [
        [type, () => depth++],
        [`${type}:exit`, () => depth--],
      ]),
    ),
    AssignmentExpression: ({ left }) => depth > 0 && assigned.push(left.name),
    UpdateExpression: ({ argument }) => depth > 0 && assigned.push(argument.name),
  }).visit(program);
  return assigned.filter((variable) => locals.has(variable));
}

const built = makeChunks(projectRoot, "src/main.ts");

test("the copy of zod that every command loads stays small, which one use of z.core as a value would undo", async () => {
  const copies = (await built).chunks.filter(([, code]) => code.includes('"$ZodType"'));
  expect(Math.min(...copies.map(([, code]) => code.length))).toBeLessThan(200_000);
});

test("no chunk exports a plain value that would go stale", async () => {
  expect(staleExports(["sample.js", "var n=0;function f(){n++}module.exports={__esModule:!0,count:n,f};"])).toEqual([
    "n",
  ]);
  const { chunks } = await built;
  expect(chunks.filter(([, code]) => /__esModule:(true|!0),/.test(code)).length).toBeGreaterThan(chunks.length / 2);
  expect(chunks.flatMap(staleExports)).toEqual([]);
});
