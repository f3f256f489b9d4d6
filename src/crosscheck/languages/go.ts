import type { Language } from "./language.ts";

export const go: Language = {
  sources: /\.go$/,
  declaresTest: /^func (Test(?!Main\()|Fuzz)\w*\(/m,
  blames: [/^(?:vet: )?(\S+\.go):(\d+):\d+: /gm],
  missingPackage: /no required module provides|missing go\.sum entry/,
  notInstalled: /C compiler .* not found|dial tcp|module lookup disabled|requires go >=/,
};
