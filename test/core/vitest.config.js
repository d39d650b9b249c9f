// For `npm run mutation`, which runs the safety modules' table tests once for each mutant.
export default { test: { include: ["test/core/{merge-gate,permissions,cleanup}.test.js"] } };
