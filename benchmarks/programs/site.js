// A site generator with two workers, which writes into its own folder. Usage: node site.js PAGES
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const zlib = require("node:zlib");
const { Worker, isMainThread, workerData } = require("node:worker_threads");

const WORKERS = 2;
const output = path.join(__dirname, "public");

function render(page) {
  const paragraphs = [];
  for (let line = 0; line < 400; line++) {
    const text = `Line ${line} of *page ${page}* has [a link](/${(page * line) % 997}) & <marks>.`;
    const escaped = text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
    const linked = escaped.replace(/\[(.*?)\]\((.*?)\)/g, '<a href="$2">$1</a>');
    paragraphs.push(`<p>${linked.replace(/\*(.*?)\*/g, "<em>$1</em>")}</p>`);
  }
  return paragraphs.join("\n");
}

if (isMainThread) {
  fs.mkdirSync(output, { recursive: true });
  for (let first = 0; first < WORKERS; first++) {
    new Worker(__filename, { workerData: { first, pages: Number(process.argv[2]) } });
  }
} else {
  for (let page = workerData.first; page < workerData.pages; page += WORKERS) {
    const html = render(page);
    const digest = crypto.createHash("sha256").update(html).digest("hex");
    fs.writeFileSync(path.join(output, `${page % 200}.html.gz`), zlib.gzipSync(html + digest));
  }
}
