"""Small Maven and Gradle builds, each of a module `core` and a module `app` that needs it."""


def pom(body, name="shop"):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion><artifactId>{name}</artifactId>{body}
</project>
"""


def module(name, *dependencies):
    parent = "<groupId>test.example</groupId><artifactId>shop</artifactId><version>1</version>"
    listed = "".join(
        "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
        "</dependency>".format(*each.split(":"))
        for each in dependencies
    )
    return pom(f"<parent>{parent}</parent><dependencies>{listed}</dependencies>", name)


def jupiter(name, body):
    return f"""package shop;

import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;

class {name} {{
{body}
}}
"""


PRICE, PRICE_TEST = "core/src/main/java/shop/Price.java", "core/src/test/java/shop/PriceTest.java"
CART_TEST = "app/src/test/java/shop/CartTest.java"
SOURCES = {
    PRICE: """package shop;

public class Price {
    public static int total(int count) {
        return count * 2;
    }
}
""",
    PRICE_TEST: jupiter(
        "PriceTest",
        """    @Test void doubles() { assertEquals(4, Price.total(2)); }
    @Test @Disabled void later() {}
    @ParameterizedTest @ValueSource(ints = {0, 1}) void grows(int n) {
        assertTrue(Price.total(n) >= n);
    }
    @Nested class Empty {
        @Test @DisplayName("costs nothing") void isFree() { assertEquals(0, Price.total(0)); }
    }""",
    ),
    CART_TEST: """package shop;

import org.junit.*;
import org.junit.runners.Parameterized;

@org.junit.runner.RunWith(Parameterized.class)
public class CartTest {
    @Parameterized.Parameters public static Object[] counts() { return new Object[] {0, 3}; }
    @Parameterized.Parameter public int count;
    @Test public void sums() { Assert.assertEquals(count + count, Price.total(count)); }
    @Test public void exists() {}
}
""",
}

# No such version of the two plugins exists, so a build that so much as fetched them would fail.
_PARENT = """<groupId>test.example</groupId><version>1</version><packaging>pom</packaging>
<modules><module>core</module><module>app</module></modules>
<properties><maven.compiler.release>11</maven.compiler.release></properties>
<build><plugins>
  <plugin><artifactId>maven-checkstyle-plugin</artifactId><version>0</version>
    <configuration><skip>false</skip></configuration>
    <executions><execution><phase>validate</phase><goals><goal>check</goal></goals></execution>
    </executions></plugin>
  <plugin><groupId>org.jacoco</groupId><artifactId>jacoco-maven-plugin</artifactId>
    <version>0</version>
    <executions><execution><goals><goal>prepare-agent</goal></goals></execution></executions>
  </plugin>
  <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.4</version><configuration>
    <argLine>@{argLine} -XX:TieredStopAtLevel=1</argLine>
    <disableXmlReport>true</disableXmlReport><skipAfterFailureCount>1</skipAfterFailureCount>
    <includes><include>**/*Test.java</include></includes>
  </configuration></plugin>
</plugins></build>"""
MAVEN = {
    **SOURCES,
    "pom.xml": pom(_PARENT),
    "core/pom.xml": module("core", "org.junit.jupiter:junit-jupiter:5.14.2").replace(
        "</dependency>", "<scope>test</scope></dependency>"
    ),
    "app/pom.xml": module("app", "test.example:core:1", "junit:junit:4.13.2"),
}

GRADLE = {
    **SOURCES,
    "settings.gradle": "include 'core', 'app'\n",
    "build.gradle": """subprojects {
    apply plugin: 'java'
    apply plugin: 'jacoco'
    repositories { mavenCentral() }
    java.toolchain.languageVersion = JavaLanguageVersion.of(11)
    test { include '**/*Test*' }
}
""",
    "core/build.gradle": """dependencies {
    testImplementation 'org.junit.jupiter:junit-jupiter:5.14.2'
    testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
}
test { useJUnitPlatform() }
""",
    "app/build.gradle": """dependencies {
    implementation project(':core')
    testImplementation 'junit:junit:4.13.2'
}
""",
}
