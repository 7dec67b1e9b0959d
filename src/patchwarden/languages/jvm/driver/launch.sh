#!/bin/sh
# Stands on PATH as `mvn` or `gradle`, so that a command of the configuration finds the packages too.
tools=/opt/patchwarden/jvm
tool=${0##*/}
network=/tmp/patchwarden-jvm

if [ -w "$tools" ]; then
    # Only preparation can write there, and only it has a network.
    [ -f $network/options ] || java -cp $tools/driver.jar patchwarden.Network $network || exit
    while read -r option; do set -- "$@" "$option"; done <$network/options
    if [ "$tool" = mvn ]; then
        [ ! -f $network/settings.xml ] || [ -f /root/.m2/settings.xml ] ||
            grep -qsE '(^|\s)(-s|--settings)' .mvn/maven.config ||
            set -- "$@" --settings $network/settings.xml
        set -- "$@" -Daether.connector.http.useSystemProperties=true
    fi
elif [ "$tool" = mvn ]; then
    # Locks must not be files, since the local repository is read-only.
    set -- --offline -Daether.syncContext.named.factory=rwlock-local \
        -Daether.syncContext.named.nameMapper=gav "$@"
else
    export GRADLE_RO_DEP_CACHE=$tools/repository
    set -- --offline "$@"
fi

if [ "$tool" = mvn ]; then
    set -- -Dmaven.repo.local=$tools/repository "$@"
else
    export GRADLE_USER_HOME="$HOME/.gradle"
    set -- --no-daemon "$@"
fi
exec "$(cat "$tools/$tool")" "$@"
