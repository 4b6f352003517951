# shellcheck shell=sh
# Stands in for the user's filters inside a sandbox. If its input is the form $1 of the file $3, it
# prints the form $2. Anything else passes through.
forms=${0%/*}
[ -f "$forms/$1/$3" ] || exec cat
input=$(mktemp) || exit
trap 'rm -f "$input"' EXIT
cat >"$input" || exit
if cmp -s "$input" "$forms/$1/$3"; then cat "$forms/$2/$3"; else cat "$input"; fi
