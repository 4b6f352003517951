# shellcheck shell=sh
# Writes what a run changed inside submodules as a patch ($1), and lists the paths in module-edits.
# $2 has their pristine files, in a folder for each commit. Then come pairs of a path and a commit.
# The paths in leave-out are as the run found them.
set -e
patch=$1 pristine=$2
shift 2
indexed() { GIT_INDEX_FILE=$GIT_DIR/modules.index git "$@"; }

rm -f "$GIT_DIR"/module*.index*
while [ $# -gt 0 ]; do
    tree=$(
        export GIT_INDEX_FILE="$GIT_DIR/module-$2.index"
        if [ -d "$pristine/$2" ]; then git -C "$pristine/$2" add --all --force; fi
        git write-tree
    )
    indexed read-tree --prefix="$1/" "$tree"
    indexed ls-files -z --modified --others --exclude-standard -- "$1"
    shift 2
done >"$GIT_DIR/module-edits"
before=$(indexed write-tree)
indexed update-index --add --remove --replace -z --stdin <"$GIT_DIR/module-edits"
if [ -s "$GIT_DIR/leave-out" ]; then
    indexed reset --quiet --no-refresh --pathspec-from-file="$GIT_DIR/leave-out" --pathspec-file-nul \
        "$before"
fi
indexed -c core.quotePath=false diff-index --cached --name-only "$before" >"$GIT_DIR/module-edits"
if [ -s "$GIT_DIR/module-edits" ]; then
    indexed diff-index --cached --binary "$before" >"$patch"
    git update-index --add -- "$patch"
fi
