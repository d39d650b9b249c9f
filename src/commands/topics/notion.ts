import { entry } from "./entry.js";

// prettier-ignore
export const notion = {
  "notion whoami": entry("Check the Notion token, and say whose it is", () => import("../notion/whoami.js")),
  "notion doctor": entry("Check that a Notion page is shared and still live", () => import("../notion/doctor.js")),
  "notion fetch": entry("Read a Notion page as Markdown", () => import("../notion/fetch.js")),
  "notion audit-fetch": entry("Read even a dead page, and record that you did", () => import("../notion/audit-fetch.js")),
  "notion comments": entry("List a page's open comments", () => import("../notion/comments.js")),
  "notion query": entry("List a Notion database's rows as JSON", () => import("../notion/query.js")),
  "notion append": entry("Add Markdown to the end of a page", () => import("../notion/append.js")),
  "notion section show": entry("Read what is under one heading", () => import("../notion/section-show.js")),
  "notion section replace": entry("Replace what is under one heading", () => import("../notion/section-replace.js")),
  "notion comment post": entry("Comment on a page, once", () => import("../notion/comment-post.js")),
  "notion property get": entry("Read one property of a page", () => import("../notion/property-get.js")),
  "notion property set": entry("Set one property of a page", () => import("../notion/property-set.js")),
};
