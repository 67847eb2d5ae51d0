// Serves a page of a price list, which it sorts and formats for each request.
const http = require("node:http");

const ITEMS = 400;

function priceList(page, count) {
  const items = [];
  for (let i = 0; i < count; i++) {
    items.push({ name: `item ${i}`, cents: ((i + page) * 7919) % 10007 });
  }
  items.sort((a, b) => a.cents - b.cents);
  const rows = items.map((item) => `${item.name}: ${(item.cents / 100).toFixed(2)}`);
  return rows.slice(0, 20).join("\n");
}

const server = http.createServer((request, response) => {
  const page = Number(request.url.slice(1));
  response.end(priceList(page, ITEMS));
});
server.listen(process.env.PORT, "127.0.0.1", () => console.log("listening"));
