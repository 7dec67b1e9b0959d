# usage: install.sh mvn|gradle [VERSION]
# Compiles the driver, and puts the build tool behind launch.sh. VERSION is the wrapper's.
set -eu
tools=/opt/patchwarden/jvm
tool=$1
wanted=${2:-}
work=$(mktemp -d)

for program in javac "$tool"; do
    command -v "$program" >/dev/null || {
        echo "The image has no $program. Name one with a JDK and $tool in environment.image."
        exit 1
    }
done
command -v "$tool" >"$tools/$tool"
mkdir -p $tools/bin $tools/repository "$work/classes" "$work/canary"
cp $tools/source/launch.sh "$tools/bin/$tool"
chmod 755 "$tools/bin/$tool"

cd $tools/source
compile() { javac -J-XX:TieredStopAtLevel=1 -nowarn -proc:none -source 8 -target 8 "$@"; }
pack() { jar cf $tools/driver.jar -C "$work/classes" .; }

# The template is compiled against empty annotations of the frameworks' names.
for package in org.junit org.junit.jupiter.api org.testng.annotations; do
    mkdir "$work/$package"
    echo "package $package; import java.lang.annotation.*;
        @Retention(RetentionPolicy.RUNTIME) public @interface Test {}" >"$work/$package/Test.java"
done
compile -d "$work/classes" "$work"/org.*/Test.java CanaryTemplate.java \
    Request.java Report.java Canary.java Network.java
mv "$work/classes/CanaryTemplate.class" $tools/canary
rm -r "$work/classes/org"
pack

cd "$work"
about=$("$(cat "$tools/$tool")" --version 2>&1)
own=$(echo "$about" | sed -nE 's/.*(Apache Maven|^Gradle) ([0-9][-.0-9A-Za-z]*).*/\2/p')
if [ "$tool" = gradle ]; then
    case $wanted in '' | "$own" | "${own%.*}" | "${own%.*}".*) ;; *)
        echo "patchwarden: The wrapper asks for Gradle $wanted; using the image's $own."
        [ "${wanted%%.*}" = "${own%%.*}" ] || echo "$wanted" >$tools/other-gradle ;;
    esac
    exit
fi

home=$(echo "$about" | sed -n 's/^Maven home: //p')
if [ -n "$wanted" ] && [ "$wanted" != "$own" ]; then
    # Maven fetches it, so that the image's mirror and the host's proxy are used.
    if $tools/bin/mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
        "-Dartifact=org.apache.maven:apache-maven:$wanted:tar.gz:bin" -DoutputDirectory=. &&
        tar -xzof apache-maven-*.tar.gz -C $tools; then
        home=$tools/apache-maven-$wanted
        echo "$home/bin/mvn" >$tools/mvn
    else
        echo "patchwarden: Maven $wanted, which the wrapper asks for, was not to be had; using $own."
    fi
fi
cd $tools/source
compile -d "$work/classes" -cp "$work/classes:$home/lib/*:$home/boot/*" \
    MavenDriver.java Step.java SurefireRun.java Compilation.java
mkdir -p "$work/classes/META-INF/sisu"
echo patchwarden.MavenDriver >"$work/classes/META-INF/sisu/javax.inject.Named"
pack
