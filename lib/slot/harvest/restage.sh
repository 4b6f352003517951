# shellcheck shell=sh
# Commits again on the base ($1), with the files that are listed in masked as they are now, with the
# files in cleaned/ in place of their raw forms, and without the paths that are now in leave-out.
[ ! -s "$GIT_DIR/masked" ] || git update-index -z --stdin <"$GIT_DIR/masked" || exit 2
if [ -d "$GIT_DIR/cleaned" ]; then
    (cd "$GIT_DIR/cleaned" && find . -type f -print0 | git update-index --add -z --stdin) || exit 2
fi
leave_out "$1"
commit_and_pack "$1"
