# shellcheck shell=sh
# Commits the tree on the base ($1), with the message on standard input, and packs what is new.
# Exits with 1 if nothing changed.
git add --all || exit 2
if [ -s "$GIT_DIR/leave-out" ]; then
    git reset --quiet --no-refresh --pathspec-from-file="$GIT_DIR/leave-out" --pathspec-file-nul "$1" ||
        exit 2
fi
if ! git commit --quiet --allow-empty-message --untracked-files=no --cleanup=verbatim --file=- >/dev/null; then
    git diff-index --cached --quiet "$1" && exit 1
    exit 2
fi
git pack-objects --quiet --revs --stdout --window=0 >"$GIT_DIR/work.pack" <<REVISIONS || exit 2
HEAD
^$1
REVISIONS
