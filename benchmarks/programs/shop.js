// Renders the pages of an invented shop with a small template engine.
const assert = require("node:assert");
const crypto = require("node:crypto");
const path = require("node:path");
const querystring = require("node:querystring");
const util = require("node:util");

const PAGES = 200;
const TEMPLATE = `<h1>{{ title | capitalize }}</h1><!-- {{ request | inspect }} -->
{% for item in items %}<article id="{{ item.name | slug }}">
  <a href="{{ item | link }}">{{ item.name | capitalize }}</a> {{ item.cents | money }}
  {% if item.stock %}{{ item.stock }} left since {{ item.added | date }}{% end %}
  <p>{{ item.text | wrap }}</p>{% for tag in item.tags %}<i>{{ tag | upper }}</i>{% end %}
</article>{% end %}<script type="application/json">{{ request | json }}</script>`;
const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
const WORDS = "oak brass <new> lamp hinge small R&D plank \"best\" garden café nail of with".split(" ");

let seed = 1;

function random(limit) {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return (seed >>> 8) % limit;
}

function inventWords(count) {
  return Array.from({ length: count }, () => WORDS[random(WORDS.length)]);
}

function inventItem(id) {
  return {
    id,
    name: inventWords(3).join(" "),
    text: inventWords(10 + random(30)).join(" "),
    tags: [...new Set(inventWords(4))],
    cents: random(500000),
    stock: random(4),
    added: new Date(1.6e12 + random(1000) * 864e5),
  };
}

function tokenize(source) {
  const tokens = [];
  let end = 0;
  for (const match of source.matchAll(/\{\{(.*?)\}\}|\{%(.*?)%\}/g)) {
    tokens.push({ kind: "text", text: source.slice(end, match.index) });
    tokens.push({ kind: match[1] ? "output" : "tag", text: (match[1] ?? match[2]).trim() });
    end = match.index + match[0].length;
  }
  return [...tokens, { kind: "text", text: source.slice(end) }];
}

function parseExpression(text) {
  const [variable, ...names] = text.split("|").map((part) => part.trim());
  assert.ok(names.every((name) => name in filters));
  return { keys: variable.split("."), names };
}

function parseNodes(tokens) {
  const nodes = [];
  for (let token; (token = tokens.shift()) && token.text !== "end"; ) {
    if (token.kind === "text") nodes.push(token);
    else if (token.kind === "output") nodes.push({ ...token, value: parseExpression(token.text) });
    else {
      const words = token.text.split(/\s+/);
      const value = parseExpression(words.at(-1));
      nodes.push({ kind: words[0], variable: words[1], value, body: parseNodes(tokens) });
    }
  }
  return nodes;
}

function escapeHtml(text) {
  let escaped = "";
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    const entity = ENTITIES[text[at]];
    if (entity) {
      escaped += text.slice(start, at) + entity;
      start = at + 1;
    }
  }
  return escaped + text.slice(start);
}

function wrap(text) {
  const lines = [""];
  for (const word of text.split(" ")) {
    if (lines.at(-1).length + word.length > 60) lines.push(word);
    else lines[lines.length - 1] += ` ${word}`;
  }
  return lines.join("\n").trim();
}

function slug(text) {
  return text.normalize("NFD").toLowerCase().replace(/[^a-z ]/g, "").replaceAll(" ", "-");
}

function money(cents) {
  const whole = String(Math.floor(cents / 100)).replace(/\B(?=(\d{3})+$)/g, ",");
  return util.format("$%s.%s", whole, String(cents % 100).padStart(2, "0"));
}

function link(item) {
  const address = new URL(path.posix.join("/shop", "..", "items", slug(item.name)), "https://shop.example");
  address.search = querystring.stringify({ id: item.id, tag: item.tags });
  return address.href;
}

const filters = {
  wrap,
  slug,
  money,
  link,
  capitalize: (text) => text.replace(/\b\w/g, (letter) => letter.toUpperCase()),
  upper: (text) => text.toUpperCase(),
  date: (date) => date.toISOString().slice(0, 10),
  json: (value) => JSON.stringify(value),
  inspect: (value) => util.inspect(value, { depth: 3 }),
};

function evaluate({ keys, names }, scope) {
  let value = scope;
  for (const key of keys) value = value[key];
  for (const name of names) value = filters[name](value);
  return value;
}

function renderNodes(nodes, scope) {
  let html = "";
  for (const node of nodes) {
    if (node.kind === "text") html += node.text;
    else if (node.kind === "output") html += escapeHtml(String(evaluate(node.value, scope)));
    else if (node.kind === "if") html += evaluate(node.value, scope) ? renderNodes(node.body, scope) : "";
    else {
      for (const one of evaluate(node.value, scope)) {
        html += renderNodes(node.body, { ...scope, [node.variable]: one });
      }
    }
  }
  return html;
}

function servePage(address) {
  const request = { address, query: querystring.parse(address.split("?")[1]), accepts: ["html"] };
  const items = Array.from({ length: 12 }, (_, index) => inventItem(request.query.page * 12 + index));
  items.sort((a, b) => a.cents - b.cents);
  return renderNodes(parseNodes(tokenize(TEMPLATE)), { title: request.query.q, request, items });
}

const digest = crypto.createHash("sha256");
for (let page = 0; page < PAGES; page++) {
  digest.update(servePage(`/search?${querystring.stringify({ q: inventWords(2).join(" "), page })}`));
}
console.log(digest.digest("hex"));
