import { entry } from "./entry.js";

// prettier-ignore
export const posts = {
  "posture": entry("Say whether you are reachable, away from the desk or on holiday", () => import("../posture.js")),
  "post": entry("Post text in your name, once you have approved it", () => import("../post.js")),
  "claims list": entry("List what t3 has posted in your name", () => import("../claims/list.js")),
  "claims check": entry("Read those posts again, to find edits and deletions", () => import("../claims/check.js")),
  "claims dismiss": entry("Note that you have seen a post's drift", () => import("../claims/dismiss.js")),
  "speak": entry("Read text aloud", () => import("../speak.js")),
};
