#!/bin/sh
# Makes the demo's repository, briefs and agent in the current folder.
set -eu
here=$PWD
mkdir repo briefs
cat >agent <<'END'
#!/bin/sh
# A script in place of a model, so that the demo needs no login and costs nothing.
cat >/dev/null
say() { printf '%s' "$1" >"$NIGHTSHIFT_RESULT"; }
sleep 0.5
case $NIGHTSHIFT_ROLE:$NIGHTSHIFT_TASK:$NIGHTSHIFT_ATTEMPT in
review:*) say '{"verdict": "pass", "reason": "It does what the brief asks."}' ;;
*:multiply:*)
    echo 'multiply() { echo $(($1 * $2)); }' >lib/multiply.sh
    echo 'expect 42 multiply 6 7' >tests/multiply.sh ;;
*:square:*)
    echo 'square() { multiply "$1" "$1"; }' >lib/square.sh
    echo 'expect 81 square 9' >tests/square.sh ;;
*:subtract:1)
    echo 'subtract() { echo $(($2 - $1)); }' >lib/subtract.sh
    echo 'expect 2 subtract 5 3' >tests/subtract.sh ;;
*:subtract:*)
    echo 'subtract() { echo $(($1 - $2)); }' >lib/subtract.sh
    echo 'expect 2 subtract 5 3' >tests/subtract.sh ;;
*:divide:*) say '{"notes": "Done! Division is implemented, tested and merged."}' ;;
esac
END
chmod +x agent

printf '# Add multiply\nmultiply A B prints their product.\n' >briefs/multiply.md
printf '# Add subtract\nsubtract A B prints A minus B.\n' >briefs/subtract.md
printf '# Add divide\ndivide A B prints their quotient.\n' >briefs/divide.md
printf -- '---\nafter: [multiply]\n---\n# Add square\nBuild it on multiply.\n' >briefs/square.md

cd repo
mkdir lib tests
cat >lib/add.sh <<'END'
add() { echo $(($1 + $2)); }
END
echo 'expect 5 add 2 3' >tests/add.sh
cat >test.sh <<'END'
status=0
expect() {
    wanted=$1; shift
    [ "$("$@")" = "$wanted" ] || { echo "FAIL: $* gave $("$@"), not $wanted"; status=1; }
}
for file in lib/*.sh tests/*.sh; do . "./$file"; done
exit $status
END
cat >nightshift.yml <<END
checks:
  tests:
    run: sh test.sh
    canary: echo 'add() { echo 0; }' > lib/add.sh
agents:
  script: {command: "'$here/agent'", lanes: 3}
roles: {board: none}
END
export GIT_CONFIG_GLOBAL=/dev/null
git init -q -b main
git add .
git -c user.name=Nightshift -c user.email=nightshift@localhost commit -qm "Start a calculator"
