import type * as z from "zod";

const kinds: Record<string, string | undefined> = {
  array: 'a JSON list, such as ["one", "two"]',
  string: "text",
  boolean: "true or false",
  number: "a number",
  int: "a whole number",
};

const units: Record<string, string | undefined> = { string: " characters", array: " items" };

/** zod's error map for what a person typed or wrote. A schema's own message outranks it. */
export const plainly: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_value") return `use one of ${issue.values.join(", ")}`;
  if (issue.code === "invalid_type") return `use ${kinds[issue.expected] ?? "a JSON object in braces"}`;
  if (issue.code !== "too_small" && issue.code !== "too_big") return undefined;
  const unit = units[issue.origin] ?? "";
  if (issue.code === "too_big") return `use ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}${unit}`;
  if (unit && issue.minimum === 1) return "it cannot be empty";
  return `use ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}${unit}`;
};
