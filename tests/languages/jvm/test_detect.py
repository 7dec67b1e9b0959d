import pytest

from patchwarden.config.settings import Settings
from patchwarden.errors import PreparationError
from patchwarden.sandbox.engine import Image
from patchwarden.sandbox.images import stated_version
from patchwarden.sandbox.plan import plan_projects
from tests.support.jvm import GRADLE, MAVEN, module, pom
from tests.support.repos import base_of

TEST = {"src/test/java/ATest.java": ""}
GRADLE_WRAPPER = "gradle/wrapper/gradle-wrapper.properties"


@pytest.fixture
def recipe_of(repository_of):
    def make(files, **environment):
        repository = repository_of(files)
        settings = Settings(environment=environment)
        (recipe,) = plan_projects(repository, base_of(repository), settings).recipes
        return recipe

    return make


def image_of(recipe):
    return recipe.toolchain.public_image(recipe.toolchain.versions[0])


def properties(**values):
    tags = {name.replace("_", "."): value for name, value in values.items()}
    return f"<properties>{''.join(f'<{k}>{v}</{k}>' for k, v in tags.items())}</properties>"


def plugin(name, settings):
    body = f"<artifactId>maven-{name}-plugin</artifactId><configuration>{settings}</configuration>"
    return f"<build><plugins><plugin>{body}</plugin></plugins></build>"


def test_a_reactor_is_one_project_with_members(recipe_of):
    members = recipe_of(MAVEN).members
    assert [(each.folder, each.needs, each.has_tests) for each in members] == [
        ("", (), False),
        ("core", ("",), True),
        ("app", ("", "core"), True),
    ]


def test_a_module_needs_what_it_inherits_or_names_by_a_property(recipe_of):
    needs = "<dependencies><dependency><artifactId>{}</artifactId></dependency></dependencies>"
    modules = "<module>a</module><module>./b/</module><module>c/other.xml</module>"
    managed = f"<dependencyManagement>{needs.format('b')}</dependencyManagement>"
    files = {
        "pom.xml": pom(f"<modules>{modules}</modules>{managed}{needs.format('c')}"),
        "a/pom.xml": module("a"),
        "b/pom.xml": module("b", "g:${unknown}a:1"),
        "c/other.xml": pom("", "c"),
        "a/src/test/java/ATest.java": "",
    }
    found = {each.folder: each.needs for each in recipe_of(files).members}
    assert (found["a"], found["b"], found["c"]) == (("", "c"), ("", "a", "c"), ())


@pytest.mark.parametrize(
    ("body", "files", "jdks"),
    [
        ("", {}, "17 21 25 11 8"),
        (properties(java_version=21), {}, "21 25"),
        (properties(maven_compiler_source="1.7"), {}, "17 11 8"),
        (properties(n=25) + plugin("compiler", "<release>${n}</release>"), {}, "25"),
        (plugin("compiler", "<release>${java9.level}</release>"), {}, "17 21 25 11 8"),
        (
            plugin("enforcer", "<requireJavaVersion><version>[21,)</version></requireJavaVersion>"),
            {},
            "21 25",
        ),
        (
            f"<profiles><profile>{properties(java_version=25)}</profile></profiles>",
            {},
            "17 21 25 11 8",
        ),
        (properties(java_version=11), {".java-version": "openjdk64-11.0.2\r\n"}, "11 17 21 25"),
        (properties(java_version=17), {".sdkmanrc": "java=23.0.1-tem\n"}, "25 17 21"),
    ],
)
def test_the_jdk_comes_from_the_build_files(recipe_of, body, files, jdks):
    recipe = recipe_of({**TEST, **files, "pom.xml": pom(body)})
    assert recipe.toolchain.versions == tuple(jdks.split())
    assert image_of(recipe) == f"maven:3-eclipse-temurin-{jdks.split()[0]}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_pom_is_read_as_maven_reads_it(recipe_of, encoding):
    text = pom(f"<name>Søren &oslash; &amp;</name>{properties(java_version=21)}")
    text = text.replace("UTF-8", encoding).replace("<project", "<!DOCTYPE xml>\n<project")
    content = text.replace("\n", "\r\n").encode(encoding)
    assert recipe_of({**TEST, "pom.xml": content}).toolchain.versions[0] == "21"


def test_a_broken_pom_is_named(recipe_of):
    with pytest.raises(PreparationError, match=r"core/pom\.xml is not valid XML"):
        recipe_of({**MAVEN, "core/pom.xml": "<project>"}, root=".")


@pytest.mark.parametrize(("version", "asked"), [("3.9.9", "mvn 3.9.9"), ("3.5.0", "mvn")])
def test_the_wrapper_s_maven_is_asked_for(recipe_of, version, asked):
    line = "distributionUrl=https://example.test/apache-maven-{}-bin.zip\n"
    wrapper = f"#{line.format('3.8.1')}{line.format(version)}"
    recipe = recipe_of({**MAVEN, ".mvn/wrapper/maven-wrapper.properties": wrapper})
    assert recipe.bootstrap[0].endswith(f"install.sh {asked}")
    assert ".mvn/wrapper/maven-wrapper.properties" in recipe.manifests


@pytest.mark.parametrize(
    ("version", "script", "image"),
    [
        (
            "8.14.3",
            "java { toolchain { languageVersion = JavaLanguageVersion.of(21) } }",
            "8.14-jdk21",
        ),
        ("6.9", "sourceCompatibility = '1.8'", "6.9-jdk11"),
        (
            "9.1.0",
            "// jvmToolchain(25)\nsourceCompatibility = JavaVersion.VERSION_1_8",
            "9.1-jdk17",
        ),
        ("8.10", "kotlin { jvmToolchain(25) }", "jdk25"),
    ],
)
def test_gradle_s_image_holds_the_wrapper_s_version(recipe_of, version, script, image):
    wrapper = f"distributionUrl=https\\://example.test/gradle-{version}-all.zip\n"
    recipe = recipe_of({**TEST, "build.gradle.kts": script, GRADLE_WRAPPER: wrapper})
    assert image_of(recipe) == f"gradle:{image}"
    public = Image("", "", "", {"Env": ["GRADLE_VERSION=8.14.3"]})
    assert stated_version(recipe.toolchain, public) is None


def test_each_of_gradle_s_projects_may_need_any_other(recipe_of):
    found = {each.folder: each.needs for each in recipe_of(GRADLE).members}
    assert found == {"": ("app", "core"), "app": ("",), "core": ("",)}


def test_a_command_of_one_s_own_still_takes_the_runner_s_place(recipe_of):
    own = {"command": "mvn -o test", "report": "*/target/surefire-reports"}
    recipe = recipe_of(MAVEN, image="maven:3", setup=["mvn test"], **own)
    assert (recipe.runner, recipe.setup, recipe.bootstrap) == ("junit", ("mvn test",), ())
    assert recipe_of(MAVEN, **own).toolchain.language == "maven-jdk"
