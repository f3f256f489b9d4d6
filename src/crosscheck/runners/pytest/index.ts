import type { Runner } from "../runner.ts";
import reporter from "./reporter_for_tgp.py?raw" with { type: "text" };
import hook from "./tgp_pytest.py?raw" with { type: "text" };

export const pytest: Runner = {
  name: "pytest",
  files: { "python/tgp_pytest.py": hook, "python/reporter_for_tgp.py": reporter },
  command: /^(python[\d.]* -m )?py\.?test\b/,
  resumes: true,
  isSerial: true,
};
