import { match } from "node:assert";
import { test } from "node:test";
import { renderPage } from "../page.js";

test("a product shows its name as text and its price in dollars", () => {
  match(renderPage([{ name: "Mint <fresh>", cents: 305 }]), /<li>Mint &#60;fresh&#62;: \$3\.05<\/li>/);
});
