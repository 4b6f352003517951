# Usage: COMMIT FILE. Restores a JSON file that differs from the commit's only in its layout and in
# a "$schema" or "$version".
bare() {
    tr -d ' \t\r\n' | sed -E 's/"[$](schema|version)":("[^"]*"|[0-9]+),?//; s/,[}]$/}/'
}
[ -f "$2" ] && [ "$(git show "$1:$2" | bare)" = "$(bare < "$2")" ] && git checkout -q "$1" -- "$2"
