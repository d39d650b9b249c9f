import * as z from "zod";
import { jsonOrText } from "../../core/json.js";
import { plainly } from "../../core/plainly.js";
import { badUsage } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { type SettingKey, settingTable } from "./table.js";

/** Every value that a setting can have, if they are few. */
export function choicesOf(key: SettingKey): string[] {
  const schema = settingTable[key].schema();
  if (schema instanceof z.ZodBoolean) return ["true", "false"];
  return schema instanceof z.ZodEnum ? schema.options.map(String) : [];
}

/** Reads a value typed as JSON or as a bare word. `where` names it in an error. */
export function parseSetting(key: SettingKey, text: string, where: string = key): unknown {
  const { about } = settingTable[key];
  const schema = settingTable[key].schema();
  const switches: Record<string, boolean | undefined> = {
    1: true,
    on: true,
    yes: true,
    true: true,
    0: false,
    off: false,
    no: false,
    false: false,
  };
  const value = schema instanceof z.ZodBoolean ? switches[text.toLowerCase()] : jsonOrText(text);
  const parsed = schema.safeParse(value, { error: plainly });
  if (parsed.success) return parsed.data;
  const words = choicesOf(key);
  const why =
    words.length > 0 ? `use ${words.map((word) => word || '""').join(" or ")}` : parsed.error.issues[0]?.message;
  throw badUsage("bad_setting", `${where} cannot be ${text}: ${why}.`, suggest(text, words, about));
}
