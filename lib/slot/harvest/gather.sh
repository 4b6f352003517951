# shellcheck shell=sh
# Writes down what the agent's own git knows and its tree does not show. That .git is the agent's,
# so this runs in the agent's sandbox, and our git reads only the lists and patches that it leaves
# in .git/gathered. $1 is the commit that the run started from.
#
#   forced       files that are ignored, and were added all the same
#   untracked    files that were taken out of git and are now ignored
#   worktrees    folders of the tree that are worktrees
#   gone         worktrees outside the tree, whose files went with the sandbox
#   N.work       a patch of commits that HEAD lacks, with N.name saying where they are
#   N.aside      the same for a stash or an unrelated history, which is kept but not applied
base=$1 top=$(pwd -P) number=100
out=$top/.git/gathered
rm -rf "$out" && mkdir "$out" && touch "$out/worktrees" "$out/gone" "$out/forced" "$out/untracked" || exit

# Prints a commit with all that the worktree has, committed or not.
snapshot() (
    export GIT_DIR="$1"
    if [ -f "$1/index" ] && ! { cd "$2" 2>/dev/null && git --work-tree=. add --all; }; then
        printf 'whatever was neither staged nor committed in the worktree %s\n' "$2" >>"$out/gone"
    fi
    if [ -f "$1/index" ] && tree=$(git write-tree); then
        git commit-tree -p HEAD -m snapshot "$tree"
    else
        git rev-parse --quiet --verify HEAD
    fi
)

# Prints lines of a commit and a name.
list_tips() {
    for admin in "$top"/.git/worktrees/*; do
        [ -f "$admin/gitdir" ] || continue
        folder=$(dirname "$(cat "$admin/gitdir")")
        case $folder in "$top"/*) printf '%s\0' "${folder#"$top"/}" >>"$out/worktrees" ;; esac
        tip=$(snapshot "$admin" "$folder") && printf '%s the worktree %s\n' "$tip" "${folder#"$top"/}"
    done
    git for-each-ref --sort=-committerdate --format='%(objectname) the branch %(refname:lstrip=2)' refs/heads
    [ ! -f .git/logs/HEAD ] ||
        sed -n 's/.*checkout: moving from \([0-9a-f]\{40,\}\) to .*/\1 a commit on a detached HEAD/p' .git/logs/HEAD
}

# Arguments: the kind, the name, and the two ends of the change.
write_patch() {
    number=$((number + 1))
    printf '%s\n' "$2" >"$out/$number.name"
    git diff-tree -p --binary "$3" "$4" >"$out/$number.$1"
}

list_tips >"$out/tips"
known="$base $(git rev-parse --quiet --verify HEAD)"
# shellcheck disable=SC2046,SC2086
outermost=$(git merge-base --independent $known $(cut -d' ' -f1 "$out/tips")) || exit
while read -r tip name; do
    case $known in *"$tip"*) continue ;; esac
    case $outermost in *"$tip"*) ;; *) continue ;; esac
    # shellcheck disable=SC2086
    if fork=$(git merge-base "$tip" $known); then
        write_patch work "$name" "$fork" "$tip"
    else
        write_patch aside "$name" "$(git mktree </dev/null)" "$tip"
    fi || exit
    known="$known $tip"
done <"$out/tips"

git stash list --format='%H %gd' >"$out/stashes"
while read -r stash name; do
    write_patch aside "$name" "$stash^" "$stash" || exit
    # The third parent has the files that were untracked.
    git diff-tree -p --binary --root --no-commit-id "$stash^3" >>"$out/$number.aside" 2>/dev/null
done <"$out/stashes"

git ls-files -z --cached --ignored --exclude-standard >"$out/forced" || exit
git diff-index --cached -z --name-only --diff-filter=D "$base" | git check-ignore -z --stdin >"$out/untracked"
exit 0
