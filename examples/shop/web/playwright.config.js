import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

/** The system's Chromium if it has one, and otherwise Playwright's own. */
const executablePath = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);

export default defineConfig({
  testDir: "e2e",
  use: { baseURL: process.env.BASE_URL, screenshot: "on", launchOptions: { executablePath } },
});
