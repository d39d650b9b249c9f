import { expect, test } from "vitest";
import * as z from "zod";
import { strictSchema, withoutStandIns } from "../../src/adapters/runner/codex/strict-schema.js";
import { phases } from "../../src/core/ports/runner.js";
import { resultJsonSchema } from "../../src/workflows/deliver/results.js";

const objectsIn = (value) =>
  value instanceof Object ? [...(value.properties ? [value] : []), ...Object.values(value).flatMap(objectsIn)] : [];

test.each(phases)("every object in the %s schema is closed and has only required fields", (phase) => {
  const objects = objectsIn(strictSchema(resultJsonSchema(phase)));
  expect(objects).not.toEqual([]);
  for (const each of objects) {
    expect(each).toMatchObject({ additionalProperties: false, required: Object.keys(each.properties) });
  }
});

test("only a null that stands for a missing field is taken out, at any depth", () => {
  const part = z.object({ optional: z.string().optional(), nullable: z.string().nullish(), needed: z.string() });
  const schema = z.toJSONSchema(z.object({ parts: z.array(part).nullable() }));
  const answer = { parts: [{ optional: null, nullable: null, needed: null }], extra: null };

  expect(objectsIn(strictSchema(schema))[1].properties.optional).toEqual({
    anyOf: [{ type: "string" }, { type: "null" }],
  });
  expect(withoutStandIns(answer, schema)).toEqual({ parts: [{ nullable: null, needed: null }], extra: null });
});
