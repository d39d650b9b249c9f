import { expect, test } from "@playwright/test";

test("the page lists the teas in the database", async ({ page }) => {
  await page.goto("/");
  await expect(page.getByRole("heading")).toHaveText("Tea shop");
  await expect(page.getByRole("listitem")).toContainText(["Assam: $4.50", "Sencha: $6.20"]);
});
