import type { Runner } from "../runner.ts";
import hook from "./tgp_unittest.py?raw" with { type: "text" };

export const unittest: Runner = {
  name: "unittest",
  files: { "python/tgp_unittest.py": hook },
  command: /^python[\d.]* (-m (unittest|django test)|manage\.py test)\b/,
  resumes: true,
  isSerial: true,
};
