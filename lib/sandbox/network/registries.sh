#!/bin/sh
# Makes each package manager in "$@" show its registries: it prints their URLs, or fetches one small
# package while the gateway watches. No code that it fetches is run.

ask() {
    case $1 in
    node)
        npm config get registry
        pnpm config get registry
        yarn config get registry
        ;;
    python)
        python3 -m pip download --quiet --no-deps --only-binary :all: six >&2 ||
            uv pip install --quiet --no-deps --only-binary :all: --target . six >&2
        ;;
    rust)
        cargo init --quiet --vcs none --name probe >&2 && echo 'itoa = "1"' >>Cargo.toml &&
            cargo fetch --quiet >&2
        ;;
    go)
        go env GOPROXY
        go env GOSUMDB | sed -n 's|^\([^+ ]*\.[^+ ]*\).*|https://\1|p'
        ;;
    maven) # There is no version 0, so it stops after one request.
        mvn --batch-mode --quiet org.apache.maven.plugins:maven-clean-plugin:0:help >&2
        ;;
    esac
}

for tool; do
    (mkdir "$tool" && cd "$tool" && ask "$tool") 2>/dev/null &
done
wait
