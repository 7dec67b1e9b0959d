# Find Python 3.11 or newer, and hand it the command. Every script starts here.
scripts=$(dirname "$(dirname "$0")")
probe='import sys; sys.version_info >= (3, 11) and print(sys.executable)'
start='import sys; sys.path.insert(0, sys.argv.pop(1)); import tooling.__main__'

for name in python3 python3.14 python3.13 python3.12 python3.11 python /usr/bin/python3; do
    # Run the interpreter itself: a version manager's shim would change PATH for the command.
    python=$("$name" -I -c "$probe" 2>/dev/null </dev/null)
    if [ -x "$python" ]; then
        exec "$python" -I -c "$start" "$scripts" "$@"
    fi
done
echo "error: Python 3.11 or newer is needed, and none is on PATH. Install one and try again." >&2
exit 3
