import { posix } from "node:path";
import type { Runner } from "../runner.ts";
import { read } from "./read.ts";
import wrap from "./wrap.cjs?raw" with { type: "text" };

export const go: Runner = {
  name: "go",
  files: { "go/wrap.cjs": wrap },
  command: /^go test\b/,
  wraps: { program: "go", word: "test" },
  read,
  resumes: true,
  unitOf: (file) => (file.endsWith("_test.go") ? posix.dirname(file) : file),
  isSerial: true,
};
