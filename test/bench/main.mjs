// npm run bench [-- section...]. Each file in sections/ exports a default async function that is given a Bench.
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { Bench } from "./bench.mjs";

const folder = new URL("./sections/", import.meta.url);
const sections = readdirSync(folder).map((file) => file.replace(/\.mjs$/, ""));
const wanted = process.argv.length > 2 ? process.argv.slice(2) : sections;
const unknown = wanted.filter((name) => !sections.includes(name));
if (unknown.length > 0) throw new Error(`No section ${unknown.join(", ")}. There are: ${sections.join(", ")}`);

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}. Medians of paired runs.`);
for (const name of wanted) {
  const bench = await Bench.open();
  try {
    const { default: section, title } = await import(new URL(`${name}.mjs`, folder));
    console.log(`\n${name}: ${title ?? ""}`);
    await section(bench);
  } finally {
    bench.close();
  }
}
