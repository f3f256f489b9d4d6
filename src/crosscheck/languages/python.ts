import type { Language } from "./language.ts";

export const python: Language = {
  sources: /\.py$/,
  declaresTest: /^\s*(async )?def test/m,
  blames: [/File "([^"]+\.py)", line (\d+)/g, /^(\S+\.py):(\d+): in /gm],
  missingModule: /\b(ModuleNotFound|Import)Error\b/,
  missingPackage: /No module named/,
  missingName: /\bNameError\b|AttributeError: module\b/,
  notInstalled: /Failed to spawn|Command not found:|ImproperlyConfigured/,
};
