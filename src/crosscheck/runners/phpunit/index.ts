import type { Runner } from "../runner.ts";
import hook from "./hook.php?raw" with { type: "text" };
import { read } from "./read.ts";

export const phpunit: Runner = {
  name: "phpunit",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: PHP fills in the variable.
  files: { "phpunit/hook.php": hook, "phpunit/tgp.ini": "auto_prepend_file=${TGP_PHP_HOOK}\n" },
  command: /^(php (-\S+ )*)?(\S*\/)?phpunit\b/,
  read,
  resumes: true,
};
