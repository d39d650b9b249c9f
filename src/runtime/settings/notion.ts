import * as z from "zod";
import { setting } from "./setting.js";

export const notionSettings = {
  notion_api_url: setting(
    () =>
      z
        .url()
        .regex(
          /^(https:\/\/[^/@]+|http:\/\/(127\.0\.0\.1|localhost)(:\d+)?)(\/.*)?$/,
          "use https, unless it is on this machine",
        ),
    "https://api.notion.com",
    "Where Notion's API is. The token is sent there.",
    [],
  ),
};
