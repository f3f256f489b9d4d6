import type { Runner } from "../runner.ts";
import hook from "./hook.rb?raw" with { type: "text" };

export const rspec: Runner = {
  name: "rspec",
  files: { "rspec/hook.rb": hook },
  command: /^(bundle exec |bin\/)?(rspec|rake spec)\b/,
};
