"""Maven and Gradle builds. They run tests in any language of the JVM, but only Java is read."""

from importlib import resources

from patchwarden.languages.base import FileKind, Language, RunnerTerms
from patchwarden.languages.jvm.ci import CI
from patchwarden.languages.jvm.command import suite_command
from patchwarden.languages.jvm.coverage import COVERAGE
from patchwarden.languages.jvm.detect import MARKERS, detect
from patchwarden.languages.jvm.steering import shadowed_module
from patchwarden.languages.jvm.syntax import SYNTAX
from patchwarden.languages.jvm.vocabulary import VOCABULARY

JVM = Language(
    name="jvm",
    suffixes=(".java",),
    files={
        # The product is under src/main, whatever its classes are called.
        FileKind.TEST: """*Test.java *Tests.java Test[A-Z]*.java *[a-z]IT.java
            **/src/testFixtures/ **/src/*[a-z]Test/ **/src/it/ !**/src/main/**/*.*""",
        FileKind.RUNNER_CONFIG: "junit-platform.properties testng*.xml",
        FileKind.AUTO_LOADED: """.mvn/ **/meta-inf/services/org.junit.*
            **/meta-inf/services/org.testng.* **/meta-inf/services/org.apache.maven.surefire.*""",
        FileKind.BUILD: """pom.xml *.gradle *.gradle.kts gradle.properties *.versions.toml
            **/gradle/wrapper/ buildsrc/ build-logic/ mvnw mvnw.cmd gradlew gradlew.bat""",
        FileKind.VENDORED: "!**/main/java/**/vendor/ !**/main/kotlin/**/vendor/",
        FileKind.GENERATED: "generated-sources/",
        FileKind.CACHE: ".gradle/",
    },
    syntax=SYNTAX,
    vocabulary=VOCABULARY,
    coverage=COVERAGE,
    outline=resources.files(__name__).joinpath("outline.scm").read_text(encoding="utf-8"),
    shadowed_module=shadowed_module,
    markers=MARKERS,
    detect=detect,
    suite_command=suite_command,
    ci=CI,
    runners=RunnerTerms(
        programs="mvnw?|gradlew?",
        filters=r"-D(test|groups|excludedGroups|surefire\.(in|ex)cludes)=|--tests\b",
        variables=("MAVEN_ARGS",),
        test_definition=r"@(Parameterized|Repeated)?Test\b",
        missing_name=r"\.(?:java|kt):\d+: (?:cannot find symbol: \w+ |Unresolved reference:? '?"
        r"|package [\w.]*?(?=\w+ does not exist))(\w+)",
    ),
)
