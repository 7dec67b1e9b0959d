# Process 1 of every container, which nothing inside can kill. It takes one order a line from the
# controller, and ends when the controller hangs up or stays silent for $1 seconds.

exec 3<&0 4>&2 2>/dev/null
patience=$1
NL='
'
trap : INT
read -r password

# As on a hosted runner, whatever the engine's default: Docker 29 gives 1,024.
ulimit -n 65536 || ulimit -n "$(ulimit -H -n)"

# Every limit below is kept by a signal, which a security profile may forbid.
may_signal() {
    sleep 5 >/dev/null 3<&- 4>&- &
    kill -9 $!
}

# Runs a script for at most $1 seconds. A line from the controller, or its end, stops it sooner.
# Nothing that the script started outlives it.
run() {
    trap - USR1
    (read -r _ <&3; kill -9 -1) >/dev/null &
    attempt "$@"
    kill -9 -1
    wait
    watch
    return "$status"
}

# The same, but other processes are left alone.
attempt() {
    (
        echo 1000 >/proc/self/oom_score_adj
        exec timeout -s KILL "$1" sh -c "$2" </dev/null 2>&4 3<&- 4>&-
    )
    status=$?
    return "$status"
}

# Unpacks the next $1 bytes of input into the folder $2. It prints only if that fails.
unpack() {
    head -c "$1" | {
        said=$(tar -xof - -C "$2" 2>&1) || printf 'tar: %.500s\n' "$said"
        cat >/dev/null
    }
}

watch() {
    trap 'exit 1' USR1
    (sleep "$patience" && kill -USR1 1) >/dev/null &
}

memory_kills() {
    for file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
        while read -r name count; do
            [ "$name" = oom_kill ] && kills=$count
        done <"$file"
    done
}

watch
while read -r word mark order; do
    [ -n "$word" ] || continue
    [ "$word" = "$password" ] || exit 1
    eval "$order"
    status=$?
    memory_kills
    printf '%s %s %s\n' "$mark" "$status" "${kills:-0}"
    printf '%s\n' "$mark" >&4
done
