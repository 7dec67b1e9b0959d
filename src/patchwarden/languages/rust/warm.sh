# Compiles one package's tests, for the sake of its dependencies. The base need not compile.
# $1 is the package's name, $2 a file to make if it builds with all features (or nothing, if those
# are not wanted), and $3 is "locked" if Git holds the lock. The rest are Cargo's options.

name=$1 mark=$2 lock=$3
shift 3

compile() {
    cargo test --no-run "$@" >/tmp/cargo-log 2>&1 && return
    # With no lock, the newest release of a crate may need a newer Rust than the image has.
    [ "$lock" != locked ] && grep -q 'requires rustc' /tmp/cargo-log && lock=locked &&
        CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS=fallback cargo generate-lockfile && cargo fetch &&
        echo "patchwarden: The newest crates need a newer Rust, so older ones are used." &&
        cargo test --no-run "$@"
}

if [ -n "$mark" ] && compile --all-features "$@"; then
    touch "$mark"
elif compile "$@"; then
    [ -z "$mark" ] || echo "patchwarden: $name does not build with all features, and gets the default."
else
    cargo build --tests --keep-going "$@" || true
fi
