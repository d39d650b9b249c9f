import { deepStrictEqual } from "node:assert";
import { test } from "node:test";
import pg from "pg";
import { listProducts } from "../products.js";

test("products come in the order of their names", async (t) => {
  const database = new pg.Client(process.env.DATABASE_URL);
  await database.connect();
  // Ending the connection rolls the transaction back.
  t.after(() => database.end());
  await database.query("begin; delete from products");
  await database.query("insert into products (name, cents) values ('Oolong', 700), ('Ceylon', 400)");

  const names = (await listProducts(database)).map(({ name }) => name);
  deepStrictEqual(names, ["Ceylon", "Oolong"]);
});
