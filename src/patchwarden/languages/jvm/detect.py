"""The recipe for a Maven or a Gradle build."""

import posixpath
import re
import shlex
from importlib import resources

from patchwarden.config.environment import EnvironmentSettings
from patchwarden.languages.jvm import versions
from patchwarden.languages.jvm.pom import Reactor
from patchwarden.languages.places import TOOLS
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Member, Recipe

_GRADLE_MARKERS = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
MARKERS = ("pom.xml", *_GRADLE_MARKERS)
SUFFIXES = (".java", ".kt", ".groovy", ".scala")

_HOME = f"{TOOLS}/jvm"
_SOURCE = f"{_HOME}/source"
_TEST = re.compile(r"(?i:(^|/)\w*tests?/)|(Tests?|Spec)\.\w+$")
_MAVEN_INPUT = re.compile(r"(^|/)\.mvn/")
_GRADLE_INPUT = re.compile(
    r"\.gradle(\.kts)?$|\.lockfile$|(^|/)(gradle\.properties$|gradle/|buildSrc/|build-logic/)"
)
# A build is over before the optimising compiler pays off, and classes load faster from an archive.
# javac recurses deeply on a long expression. Tests' JVMs get none of this.
_QUICK = (
    "-XX:+IgnoreUnrecognizedVMOptions -XX:TieredStopAtLevel=1 -XX:+NeverActAsServerClassMachine "
    "-Xss16m"
)
_MAVEN = (
    f"mvn --batch-mode --fail-never -Dstyle.color=never -Dmaven.ext.class.path={_HOME}/driver.jar "
    "-Dorg.slf4j.simpleLogger.log.org.apache.maven.cli.transfer=warn"
)
_GRADLE = (
    f"gradle --init-script {_SOURCE}/driver.gradle --continue --build-cache --console=plain "
    "--warning-mode=none -Dorg.gradle.configuration-cache=false -Dorg.gradle.vfs.watch=false "
    "-Dorg.gradle.unsafe.configuration-cache=false -Pkotlin.compiler.execution.strategy=in-process "
    "-Pkotlin.jvm.target.validation.mode=ignore "
    f"'-Dorg.gradle.jvmargs={_QUICK} -XX:MaxRAMPercentage=40 -Dfile.encoding=UTF-8'"
)


def detect(project: ProjectFolder, settings: EnvironmentSettings) -> Recipe | None:
    """Plan for a build that has tests. Where there are both, Maven's is used."""
    if not any(path.endswith(SUFFIXES) and _TEST.search(path) for path in project.files):
        return None
    if "pom.xml" in project.files:
        return _maven(project, settings)
    return _gradle(project, settings) if project.files.keys() & set(_GRADLE_MARKERS) else None


def build_command(tool: str, args: tuple[str, ...], preparing: bool = False) -> str:
    """Return the command that builds and tests with our driver."""
    # A later phase runs the tests on its way, and they must not run twice.
    goals = [] if tool == "mvn" and {"package", "verify"} & set(args) else ["test"]
    words = shlex.join([*goals, *args])
    if tool != "mvn":
        return f"env 'GRADLE_OPTS={_QUICK}' {_GRADLE} {words}"
    archive = "ArchiveClassesAtExit" if preparing else "SharedArchiveFile"
    options = f"{_QUICK} -XX:{archive}={_HOME}/maven.jsa -Xlog:disable"
    return f'env "MAVEN_OPTS={options} $MAVEN_OPTS" {_MAVEN} {words}'


def _maven(project: ProjectFolder, settings: EnvironmentSettings) -> Recipe:
    reactor = Reactor(project)
    # A parent may lie outside the reactor.
    poms = (p for p in project.at("").files if posixpath.basename(p) == "pom.xml")
    inputs = (project.from_top(path) for path in project.files if _MAVEN_INPUT.search(path))
    return _recipe("mvn", versions.maven_version(project), settings).model_copy(
        update={
            "toolchain": versions.maven_toolchain(project, reactor),
            "members": reactor.members(),
            "manifests": tuple(sorted({*reactor.paths, *poms, *inputs})),
        }
    )


def _gradle(project: ProjectFolder, settings: EnvironmentSettings) -> Recipe:
    inputs = [path for path in project.files if _GRADLE_INPUT.search(path)]
    scripts = (path for path in inputs if path.endswith((".gradle", ".kts")))
    return _recipe("gradle", versions.gradle_version(project), settings).model_copy(
        update={
            "toolchain": versions.gradle_toolchain(project, scripts),
            "members": _subprojects(project),
            "manifests": tuple(map(project.from_top, inputs)),
        }
    )


def _subprojects(project: ProjectFolder) -> tuple[Member, ...]:
    """Gradle's scripts are programs, so any project may need any other, here through the root."""
    text = "\n".join(map(project.text, _GRADLE_MARKERS[:2]))
    named = {"buildSrc", *re.findall(r"[\w.-]+", text)}
    scripts = (path for path in project.files if path.endswith((".gradle", ".gradle.kts")))
    found = {f for f in map(posixpath.dirname, scripts) if named.intersection(f.split("/"))}
    folders = tuple(sorted(map(project.from_top, found)))
    members = [Member(folder=folder, needs=(project.root,)) for folder in folders]
    return (Member(folder=project.root, needs=folders), *members) if members else ()


def _recipe(tool: str, version: str, settings: EnvironmentSettings) -> Recipe:
    driver = resources.files(__package__).joinpath("driver")
    build = build_command(tool, settings.args, preparing=True)
    return Recipe(
        ecosystem="jvm",
        runner=tool,
        command=shlex.join([tool, "test", *settings.args]),
        files={
            **{f"{_SOURCE}/{f.name}": f.read_text(encoding="utf-8") for f in driver.iterdir()},
            f"{_HOME}/build": build,
        },
        bootstrap=(f"sh {_SOURCE}/install.sh {tool} {version}".strip(),),
        # It follows environment.setup, since no plain download gets what Surefire needs.
        finish=(f"sh {_SOURCE}/warm.sh",),
        path=(f"{_HOME}/bin",),
    )
