/**
 * Seeded sentences of twelve words, of which a few are in many and most are in few, as in prose. The first tenth of
 * the memories are repeated at the end in another spelling. `facts` has each once.
 */
export function sampleMemories(total) {
  let seed = 1;
  const word = () => `w${Math.floor(5000 ** ((seed = (seed * 48271) % 2147483647) / 2147483647))}`;
  const facts = Array.from({ length: total * 0.9 }, () => `Use ${Array.from({ length: 12 }, word).join(" ")}.`);
  const repeats = facts.slice(0, total - facts.length).map((fact) => `Please ${fact.toLowerCase()}`);
  return { facts, memories: [...facts, ...repeats].map((content) => ({ content })) };
}
