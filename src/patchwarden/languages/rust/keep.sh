# Leaves in Cargo's target folder what the dependencies compiled to, and nothing of the tree's own
# packages, since Cargo tells only by a file's age whether they are stale. Of those, rustc's
# incremental cache stays, which goes by content. Large files move to $1, and leave a link behind.

store=$1
[ -d "$CARGO_TARGET_DIR" ] || exit 0
if ! cargo tree --workspace --all-features --target all --prefix none >/tmp/packages; then
    exec rm -rf "$CARGO_TARGET_DIR"
fi
set -e
own=$(sed -n 's|^\([^ ]*\) v[^ ]* .*(/.*|\1|p' /tmp/packages | sort -u)

incremental=$CARGO_TARGET_DIR/debug/incremental
[ ! -d "$incremental" ] || mv "$incremental" "$incremental-kept"
cargo clean $(printf ' -p %s' $own) || true
[ ! -d "$incremental-kept" ] || { rm -rf "$incremental" && mv "$incremental-kept" "$incremental"; }

cd "$CARGO_TARGET_DIR"
# That cleans only the usual profile.
for name in $own; do
    find . -type d -name "$name-????????????????" -prune -exec rm -rf {} +
done

# With one age for all, in whole seconds, `tar` makes nothing older than what it was built from.
mkdir -p "$store"
[ -f "$store/age" ] || touch -t "$(date +%Y%m%d%H%M.%S)" "$store/age"
find . -type f -exec touch -r "$store/age" {} +
chmod -R a+rX . "$CARGO_HOME"
# Cargo writes to the small ones when a dependency is built again.
find . -type f -size +32k ! -path '*/.fingerprint/*' ! -name '*.d' ! -name output -exec sh -c '
    for file; do
        mkdir -p "$0/${file%/*}" && mv "$file" "$0/$file" && ln -s "$0/$file" "$file" || exit
    done' "$store" {} +
