// Usage: node create.mjs FOLDER [POSTGRES_URL]
// Makes the shop's two repositories and its overlay in a new folder, and the database shop_dev on the server.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const USUAL_SERVER = "postgres://localhost/postgres";
const [folder, server = USUAL_SERVER] = process.argv.slice(2);
if (!folder || existsSync(folder)) {
  console.error("Usage: node create.mjs FOLDER [POSTGRES_URL], where FOLDER does not exist yet.");
  process.exit(2);
}

const source = (name) => fileURLToPath(new URL(name, import.meta.url));
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, stdio: "inherit" });

run(".", "psql", "--quiet", "--command", "create database shop_dev", server);

for (const name of ["api", "web"]) {
  const repo = join(folder, name);
  cpSync(source(name), repo, { recursive: true });
  writeFileSync(join(repo, ".gitignore"), ".env\nnode_modules/\ntest-results/\n");
  run(repo, "git", "init", "--quiet", "--initial-branch=main");
  run(repo, "git", "add", "--all");
  run(repo, "git", "commit", "--quiet", "--message", "Start the shop");
}

const api = join(folder, "api");
const database = Object.assign(new URL(server), { pathname: "shop_dev" });
database.username ||= userInfo().username;
writeFileSync(join(api, ".env"), `DATABASE_URL=${database.href}\nPORT=3000\n`);
run(api, "npm", "ci", "--silent");
run(api, "npm", "run", "--silent", "migrate");

cpSync(source("ticket.md"), join(folder, "ticket.md"));
const overlay = readFileSync(source("overlay.jsonc"), "utf8");
writeFileSync(
  join(folder, "overlay.jsonc"),
  overlay.replace(USUAL_SERVER, () => server),
);
console.log(`Next: t3 overlay add ${folder}`);
