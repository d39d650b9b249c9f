import { readFile } from "node:fs/promises";
import { join } from "node:path";
import Ajv from "ajv";
import { npmTool } from "../npm-tool.js";

/** Ajv accepts `nullable` only beside a `type`, and not as a way round an `enum`. */
function plainNullable(_key, value) {
  if (value?.nullable !== true && value?.nullable !== false) return value;
  const { nullable, ...schema } = value;
  return nullable ? { anyOf: [{ type: "null" }, schema] } : schema;
}

/**
 * Loads one of GitHub's own OpenAPI descriptions, such as "api.github.com", and returns a function that lists where
 * one of the fake's recorded requests, or the reply to it, departs from it.
 */
export async function loadDescription(name) {
  const path = join(await npmTool("@octokit/openapi", "24.0.0"), "generated", `${name}.json`);
  const { paths, components } = JSON.parse(await readFile(path, "utf8"), plainNullable);
  const options = { strict: false, validateFormats: false, validateSchema: false, allErrors: true };
  const [forBodies, forQueries] = [new Ajv(options), new Ajv({ ...options, coerceTypes: true })];
  const validators = new Map();

  const resolve = (node) =>
    node?.$ref
      ?.split("/")
      .slice(2)
      .reduce((parent, key) => parent[key], components) ?? node;
  const jsonSchemaOf = (node) => resolve(node)?.content?.["application/json"]?.schema;

  function departures(ajv, schema, value, label) {
    if (!validators.has(label)) validators.set(label, ajv.compile({ ...schema, components }));
    const validate = validators.get(label);
    return validate(value) ? [] : validate.errors.map((error) => `${label}${error.instancePath} ${error.message}`);
  }

  // The description allows fields that it does not name, which would let a misspelt optional one through.
  const closed = (schema) => ({
    ...(schema.anyOf?.at(-1) ?? schema.oneOf?.[0] ?? schema),
    additionalProperties: false,
  });

  return ({ method, route, query, body, status, reply }) => {
    const label = `${method} ${route}`;
    const operation = paths[route]?.[method.toLowerCase()];
    if (!operation) return [`${label} does not exist`];
    const parameters = (operation.parameters ?? []).map(resolve).filter((parameter) => parameter.in === "query");
    const properties = Object.fromEntries(parameters.map((parameter) => [parameter.name, parameter.schema]));
    const replySchema = jsonSchemaOf(operation.responses[status]);
    // Any operation may answer these, and few say so.
    const isExpected = status in operation.responses || [304, 401, 404].includes(status);
    return [
      ...departures(forQueries, closed({ properties }), { ...query }, `${label} query`),
      ...(body ? departures(forBodies, closed(jsonSchemaOf(operation.requestBody)), body, `${label} body`) : []),
      ...(isExpected ? [] : [`${label} never answers ${status}`]),
      ...(replySchema
        ? departures(forBodies, replySchema, JSON.parse(JSON.stringify(reply)), `${label} ${status}`)
        : []),
    ];
  };
}
