const escape = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

const item = ({ name, cents }) => `<li>${escape(name)}: $${(cents / 100).toFixed(2)}</li>`;

export const renderPage = (products) =>
  `<!doctype html><html lang="en"><title>Tea shop</title><h1>Tea shop</h1><ul>${products.map(item).join("")}</ul>`;
