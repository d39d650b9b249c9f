/** The parts of a JSON Schema that strict mode cares about. */
interface Schema {
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  [keyword: string]: unknown;
}

const mapValues = <A, B>(record: Record<string, A>, change: (value: A, name: string) => B) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));

const alternativesOf = (schema: Schema) => schema.anyOf ?? schema.oneOf;

const allowsNull = (schema: Schema): boolean =>
  [schema.type].flat().includes("null") || (alternativesOf(schema)?.some(allowsNull) ?? false);

/** OpenAI's strict mode wants every object closed and every field required, so an optional field may be null instead. */
export function strictSchema(schema: Schema): Schema {
  const { $schema: _dialect, default: _default, oneOf: _oneOf, properties, required = [], items, ...rest } = schema;
  const alternatives = alternativesOf(schema);
  const field = (each: Schema, name: string): Schema =>
    required.includes(name) || allowsNull(each)
      ? strictSchema(each)
      : { anyOf: [strictSchema(each), { type: "null" }] };
  return {
    ...rest,
    ...(items && { items: strictSchema(items) }),
    ...(alternatives && { anyOf: alternatives.map(strictSchema) }),
    ...(properties && {
      properties: mapValues(properties, field),
      required: Object.keys(properties),
      additionalProperties: false,
    }),
  };
}

/** Takes out the nulls that stand for a field that was left out, so that the value fits the schema as it was. */
export function withoutStandIns(value: unknown, schema: Schema): unknown {
  const { properties, required = [], items } = schema;
  const alternatives = alternativesOf(schema);
  if (alternatives) return alternatives.reduce(withoutStandIns, value);
  if (Array.isArray(value)) return items ? value.map((each) => withoutStandIns(each, items)) : value;
  if (!(value instanceof Object) || !properties) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, each]: [string, unknown]) => {
      const field = properties[name];
      if (!field) return [[name, each]];
      return each === null && !required.includes(name) && !allowsNull(field)
        ? []
        : [[name, withoutStandIns(each, field)]];
    }),
  );
}
