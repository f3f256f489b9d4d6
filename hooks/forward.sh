# shellcheck shell=sh
# Finds the hook that git would run if this repository's core.hooksPath did not name tgp's folder.
# Usage: tgp_find_displaced NAME
tgp_find_displaced() {
  tgp_displaced=${0%/*}/../../hooks/$1
  while IFS= read -r tgp_line; do
    case $tgp_line in
      *tgp-hooks/forward | '') ;;
      *) tgp_displaced=$tgp_line/$1 ;;
    esac
  done <<PATHS
$(git config --type=path --get-all core.hooksPath)
PATHS
  [ -f "$tgp_displaced" ] && [ -x "$tgp_displaced" ]
}
