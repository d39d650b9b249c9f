import { readdirSync, readFileSync } from "node:fs";
import pg from "pg";

const database = new pg.Client(process.env.DATABASE_URL);
await database.connect();
await database.query("begin; create table if not exists migrations (name text primary key)");
for (const name of readdirSync("migrations").sort()) {
  const { rowCount } = await database.query("insert into migrations values ($1) on conflict do nothing", [name]);
  if (rowCount === 0) continue;
  await database.query(readFileSync(`migrations/${name}`, "utf8"));
  console.log(`Applied ${name}`);
}
await database.query("commit");
await database.end();
