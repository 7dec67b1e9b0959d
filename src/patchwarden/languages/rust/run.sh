# The functions of a run of the tests. command.py puts variables before them, and calls after.
# Each entry of the report is five fields, and a NUL ends each.

log=$exchange/log
out=$exchange/out
: >"$report"

# What an earlier run in this container compiled is kept only if $1 says that it saw the same files.
begin() {
    if [ "$(cat "$kept/cargo-key" 2>/dev/null)" != "$1" ]; then
        rm -rf "$kept/cargo"
        if [ "$2" = cold ] || ! mv "$CARGO_TARGET_DIR" "$kept/cargo" 2>/dev/null; then
            mkdir -p "$kept/cargo"
        fi
        echo "$1" >"$kept/cargo-key"
    fi
    rm -rf "$CARGO_TARGET_DIR" && ln -s "$kept/cargo" "$CARGO_TARGET_DIR" || exit
    # Newer than all that the image holds, and older than all that was compiled here.
    find "$tree" -name .git -prune -o ! -type l -exec touch -r "$kept/cargo-key" {} + || exit
    # Some tests start their program by this path.
    mkdir "$workspace/target" 2>/dev/null && ln -s "$kept/cargo/debug" "$workspace/target/debug"
}

entry() {
    {
        printf '%s\0' "$1" "$status"
        grep -aqE '^ +(Running|Doc-tests) ' "$log" && printf started
        printf '\0'
        tr -d '\0' <"$out"
        printf '\0'
        grep -avE '^(warning| +Compiling |[^ ]+: warning)' "$log" | tr -d '\0' >"$log.short"
        head -c 8000 "$log.short"
        tail -c +8001 "$log.short" | tail -c 8000
        printf '\0'
    } >>"$report"
}

# Compiles a package's targets side by side.
build() {
    index=$1 package=$2 features= broken=
    [ ! -f "$3" ] || features=--all-features
    shift 3
    cargo_test --no-run "$@" >"$out" 2>"$log"
    status=$?
    if [ $status != 0 ] && grep -aqE 'Read-only file system|os error 30' "$log"; then
        # A dependency wants to be built again, over a link into the image.
        rm -rf "$kept/cargo/"*
        cargo_test --no-run "$@" >"$out" 2>"$log"
        status=$?
    fi
    entry "$index"
    [ $status = 0 ] && return
    tail -c 3000 "$log.short"
    # Every target would fail on this again.
    grep -aqE '^error: (could not compile .*\((lib|build script)\)|failed to run custom)' "$log" &&
        broken=yes
}

run() {
    index=$1
    shift
    # A stack overflow ends the process, so the other tests get a new one.
    for _ in 1 2 3 4 5 6 7 8; do
        [ -z "$broken" ] || { entry "$index"; return; }
        echo "cargo test $1 of $package"
        cargo_test "$@" >"$out" 2>"$log"
        status=$?
        entry "$index"
        grep -av '^test .* ok$' "$out" | tail -c 1500
        grep -aq '^test result: ' "$out" && return
        tail -c 1500 "$log.short"
        name=$(sed -n "s/^thread '\([^ ]*\)' .*has overflowed its stack$/\1/p" "$log" | head -n 1)
        [ -n "$name" ] && [ "$name" != main ] || return
        set -- "$@" --skip "$name"
    done
}

end() {
    printf end >>"$report"
}
