import { entry } from "./entry.js";

// prettier-ignore
export const store = {
  "store backup": entry("Copy the store to a file, and verify the copy", () => import("../store/backup.js")),
  "store restore": entry("Replace the store with a backup", () => import("../store/restore.js")),
  "store check": entry("Check that the store, or a backup, is intact", () => import("../store/check.js")),
  "store migrate": entry("Move the store to Postgres, for several machines to share", () => import("../store/migrate.js")),
};
