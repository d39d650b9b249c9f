import * as z from "zod";
import { setting } from "./setting.js";

const terms = z.array(z.string().trim().min(1));

/** What may not be pushed or posted. */
export const leakSettings = {
  banned_terms: setting(() => terms, [], "Words that are never pushed or posted.", []),
  banned_brands: setting(
    () => terms,
    [],
    "The same for names, which are found inside identifiers too. TEATREE_BANNED_BRANDS adds more.",
    [],
  ),
  allowed_terms: setting(() => terms, [], "Names and hosts of your other overlays that may be mentioned.", []),
  public_emails: setting(
    () => terms,
    [],
    "Globs of the only addresses that public commits may bear. Unset, most may.",
    [],
  ),
  privacy: setting(
    () => z.enum(["", "relaxed", "strict"]),
    "",
    "relaxed also stops home folders, private addresses and internal hosts, and strict email addresses too.",
    ["strict"],
  ),
};
