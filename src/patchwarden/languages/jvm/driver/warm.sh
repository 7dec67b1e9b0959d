# Builds the base and runs canaries in it. Only then does a build fetch all that its tests need.
tools=/opt/patchwarden/jvm
exchange=/run/patchwarden
mkdir -p $exchange
find /repo -type f | sort >$exchange/before

build() {
    printf '%s\t%s\t%s\n' "$1" 0a1b2c3d4e5f 5f4e3d2c1b0a >$exchange/request
    : >$exchange/report
    sh $tools/build >$exchange/log 2>&1
    # Only the end is shown, which the tools fill with advice and a list of all modules.
    sed '/To see the full stack trace/,$d; /^\* Try:/,/^$/d' $exchange/log |
        grep -vE '^\[(INFO|WARN)|^> Task|unmet prerequisites|Required Maven version|^\s*$|^(\[ERROR\])?\s+at ' >$exchange/errors
    grep -q '^end' $exchange/report && ! grep -qE '^(crash|broken)' $exchange/report
}
said() { grep -qiE "$1" $exchange/errors; }
fail() {
    cut -c1-1200 $exchange/errors
    printf '%s\n' "$@"
    exit 1
}
require_a_sound_set_up() {
    ! said 'PKIX path|unable to find valid certification' ||
        fail 'The registry is not trusted. On the host, name its authority in SSL_CERT_FILE.'
    ! said 'could not (be )?(resolve|transfer|find|GET|HEAD)|non-resolvable|Plugin \[id.* not found' ||
        fail 'A package could not be fetched. Give a mirror or a login in environment.dockerfile.' \
            'If one module needs the jar of another, set environment.args = ["package"].'
    [ ! -f $tools/other-gradle ] || said 'Compilation (failed|failure|error)' ||
        fail "The build is written for Gradle $(cat $tools/other-gradle). Name an image with that in environment.image."
    ! said 'release version|(source|target) (release|option).*(no longer|requires|:)|Werror|toolchain' &&
        ! said 'class file (major )?version|UnsupportedClassVersion|jdk\.compiler|sun\.tools\.javac' ||
        fail 'The build may need another JDK. Name one in .java-version, or in environment.image.'
    said 'Compilation (failed|failure|error)' ||
        fail 'Skip the step that fails, or choose a profile, with environment.args.'
}

if ! build prepare; then
    require_a_sound_set_up
    # Making it compile may be the very task.
    echo 'patchwarden: The base does not compile, so its packages are fetched without that.'
    build lenient || require_a_sound_set_up
fi

# Nothing that the build wrote stays in the tree, and no class that environment.setup left there.
find /repo -path /repo/.git -prune -o -type f -print | sort | comm -13 $exchange/before - |
    tr '\n' '\0' | xargs -0 rm -f --
find /repo -name '*.class' \( -path '*/target/*' -o -path '*/build/*' \) -type f -exec rm -f {} +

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
