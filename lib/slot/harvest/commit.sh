# shellcheck shell=sh
# Functions for stage.sh and restage.sh. Each takes the base, and exits with 2 if git fails.

leave_out() {
    [ ! -s "$GIT_DIR/leave-out" ] ||
        git reset --quiet --no-refresh --pathspec-from-file="$GIT_DIR/leave-out" --pathspec-file-nul "$1" ||
        exit 2
}

# Takes the message from standard input, and exits with 1 if nothing changed.
commit_and_pack() {
    git diff-index --cached -z --name-only "$1" >"$GIT_DIR/changed" || exit 2
    [ -s "$GIT_DIR/changed" ] || exit 1
    tree=$(git write-tree) && git commit-tree -p "$1" "$tree" >"$GIT_DIR/made" || exit 2
    read -r made <"$GIT_DIR/made"
    git pack-objects --quiet --revs --stdout --window=0 >"$GIT_DIR/work.pack" <<REVISIONS || exit 2
$made
^$1
REVISIONS
}
