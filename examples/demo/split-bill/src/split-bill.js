/** Splits a total in cents between people, and gives each person's share. */
export function splitBill(total, people) {
  if (!Number.isInteger(people) || people < 1) throw new RangeError("people must be a positive whole number");
  const share = Math.floor(total / people);
  return Array.from({ length: people }, () => share);
}
