# shellcheck shell=sh
# Stages a run's work on the base ($1): the tree, and what gather.sh left in $2, if that is not
# empty. It lists what it leaves out in left-out, and keeps such patches in kept/.
most_files_named=20

apply_patch() {
    git apply --cached --reverse --check "$1" 2>/dev/null && return # The tree has it already.
    case $1 in *.work) git apply --index --whitespace=nowarn "$1" 2>/dev/null && return ;; esac
    mkdir -p "$GIT_DIR/kept" && cat "$1" >"$GIT_DIR/kept/$2" &&
        printf '%s (%s)\n' "$(cat "${1%.*}.name")" "$2" >>"$GIT_DIR/left-out"
}

stage_gathered() {
    xargs -0 -r git ls-files -z --others -- <"$1/forced" | git update-index --add --replace -z --stdin &&
        git update-index --force-remove -z --stdin <"$1/untracked" &&
        cat "$1/gone" >>"$GIT_DIR/left-out" &&
        cat "$1/worktrees" >>"$GIT_DIR/leave-out" || return
    # A patch has only the pointer to an LFS file.
    if [ -d .git/lfs/objects ]; then
        find .git/lfs/objects -type f -exec sh -c 'git lfs clean <"$1" >/dev/null' sh {} ';'
    fi
    for patch in "$1"/*.work "$1"/*.aside; do
        name=${patch##*/}
        [ ! -s "$patch" ] || apply_patch "$patch" "${name%.*}.patch" || return
    done
}

# One file that is not in its working-tree-encoding stops git, so then each is added on its own.
add_all() {
    : >"$GIT_DIR/unencoded"
    complaint=$(git add --all 2>&1) && return
    case $complaint in
    *"failed to encode"* | *"BOM is"*) ;;
    *) printf '%s\n' "$complaint" >&2 && return 1 ;;
    esac
    # shellcheck disable=SC2016
    git ls-files -z --modified --others --exclude-standard --deduplicate |
        xargs -0 -n1 sh -c 'git add -- "$1" 2>/dev/null || printf "%s\0" "$1"' sh >"$GIT_DIR/unencoded"
}

list_others() {
    git -c core.quotePath=false ls-files --others --exclude-from="$GIT_DIR/not-work" "$@"
}

: >"$GIT_DIR/left-out"
add_all || exit 2
[ -z "$2" ] || stage_gathered "$2" || exit 2
leave_out "$1"
others=$(list_others) || exit 2
if [ -n "$others" ]; then
    [ "$(printf '%s\n' "$others" | wc -l)" -le $most_files_named ] || others=$(list_others --directory --no-empty-directory)
    printf '%s\n' "$others" >>"$GIT_DIR/left-out"
fi
commit_and_pack "$1"
