# usage: warm.sh prepare|lenient COMMAND...
# Builds the base and runs canaries in it. Only then does a build fetch all that its tests need.
tools=/opt/patchwarden/jvm
exchange=/run/patchwarden
mode=$1
shift
mkdir -p $exchange
printf '%s\t%s\t%s\n' "$mode" 0a1b2c3d4e5f 5f4e3d2c1b0a >$exchange/request
: >$exchange/report
find /repo -type f | sort >$exchange/before

"$@" >$exchange/log 2>&1
grep -q '^end' $exchange/report && ! grep -q '^crash' $exchange/report
whole=$?
# Only the end is shown, which Maven fills with advice and a list of all modules.
sed '/To see the full stack trace/,$d' $exchange/log | grep -vE '^\[(INFO|WARN)' >$exchange/errors
cut -c1-1200 $exchange/errors

# Nothing that the build wrote stays in the tree, and no class that environment.setup left there.
find /repo -type f | sort | comm -13 $exchange/before - | tr '\n' '\0' | xargs -0 rm -f --
find /repo -name '*.class' \( -path '*/target/*' -o -path '*/build/*' \) -type f -exec rm -f {} +

said() { grep -qiE "$1" $exchange/errors; }
unfetched='could not (be )?(resolve|transfer|find artifact|GET|HEAD)|non-resolvable|Plugin \[id.* was not found'
if [ $whole != 0 ] || grep -q '^broken' $exchange/report; then
    if said 'PKIX path|unable to find valid certification'; then
        echo 'The registry is not trusted. Name its authority in SSL_CERT_FILE, on the host.'
    elif said "$unfetched"; then
        echo 'A package could not be fetched. Give a mirror or a login in an image of your own'
        echo '(environment.dockerfile). A module that others need as a jar: environment.args = ["package"].'
    elif said 'release version|(source|target) (release|option)|class file (major )?version|UnsupportedClassVersion|toolchain|jdk\.compiler|com\.sun\.tools\.javac'; then
        echo 'The build needs another JDK. Name its major version in .java-version, or set environment.image.'
    elif [ $whole = 0 ] && [ "$mode" = lenient ] && said 'Compilation (failed|failure|error)'; then
        # Fixing that may be the very task.
        whole=yes
    else
        echo 'Skip the failing step, or choose a profile, with environment.args.'
    fi
    [ $whole = yes ] || exit 1
fi

if [ -d "$HOME/.gradle" ]; then
    # Packages stay in the image. Only the small caches are copied into each container's memory.
    find "$HOME/.gradle" \( -name '*.lock' -o -name gc.properties \) -type f -exec rm -f {} +
    rm -rf "$HOME/.gradle/daemon" "$HOME/.gradle/.tmp" .gradle
    [ ! -d "$HOME/.gradle/caches/modules-2" ] || mv "$HOME/.gradle/caches/modules-2" $tools/repository
fi
# These say which mirror a file came from, and offline Maven would refuse it without that mirror.
find $tools/repository \( -name _remote.repositories -o -name '*.lastUpdated' \) -exec rm -f {} +
chmod -R a+rX $tools
rm -rf $exchange
