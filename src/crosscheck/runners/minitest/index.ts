import type { Runner } from "../runner.ts";
import hook from "./hook.rb?raw" with { type: "text" };

export const minitest: Runner = {
  name: "minitest",
  files: { "minitest/hook.rb": hook },
  command: /^(bundle exec |bin\/)?((rake|rails) test|ruby)( |$)/,
};
