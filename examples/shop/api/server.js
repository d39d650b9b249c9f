import { createServer } from "node:http";
import pg from "pg";
import { listProducts } from "./products.js";

const database = new pg.Pool({ connectionString: process.env.DATABASE_URL });

const routes = new Map([
  ["/health", async () => (await database.query("select current_database() as database")).rows[0]],
  ["/products", () => listProducts(database)],
]);

async function answer(request, response) {
  const send = (status, body) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  const route = routes.get(request.url);
  try {
    send(route ? 200 : 404, (await route?.()) ?? { error: "There is no such route." });
  } catch (error) {
    console.error(error);
    send(500, { error: "The database did not answer." });
  }
}

const server = createServer((request, response) => void answer(request, response));
server.listen(process.env.PORT, "127.0.0.1", () => console.log(`The API is on port ${process.env.PORT}`));
