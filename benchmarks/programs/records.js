// Builds, serializes, parses and sorts records. Usage: node records.js COUNT
const BATCH = 200;
let checksum = 0;
for (let first = 0, count = Number(process.argv[2]); first < count; first += BATCH) {
  const records = [];
  for (let id = first; id < Math.min(first + BATCH, count); id++) {
    records.push({ id, name: `item-${(id * 7919) % 10007}`, tags: [id % 7, id % 11], price: id / 3 });
  }
  const parsed = JSON.parse(JSON.stringify(records));
  parsed.sort((a, b) => (a.name < b.name ? -1 : 1));
  checksum = (checksum + parsed[0].id) % 1000003;
}
console.log(checksum);
