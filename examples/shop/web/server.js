import { createServer } from "node:http";
import { renderPage } from "./page.js";

const { API_URL = "http://localhost:3000", PORT = 3001 } = process.env;

async function answer(_request, response) {
  try {
    const page = renderPage(await (await fetch(`${API_URL}/products`)).json());
    response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(page);
  } catch (error) {
    console.error(error);
    response.writeHead(502).end("The API did not answer.");
  }
}

const server = createServer((request, response) => void answer(request, response));
server.listen(PORT, "127.0.0.1", () => console.log(`The shop is on port ${PORT}`));
