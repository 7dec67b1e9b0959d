"""How CI runs Maven's and Gradle's tests."""

from patchwarden.languages.ci_terms import CiTerms

CI = CiTerms(
    tests=r"(?!.*(-D(skipTests|maven\.test\.skip)(?!=false)|-x test\b))"
    r"(mvnw? (\S+ )*(test|package|verify|install)|gradlew? (\S+ )*(\S*:)?(test|check|build))",
    actions=r".*/setup-(java|graalvm)",
    version_inputs=("java-version",),
    variables=r"_?(JAVA|JDK|JVM|JRE|MAVEN|MVNW?|M2|GRADLE|ORG_GRADLE|DEVELOCITY)_\w+|CLASSPATH",
    series=1,
)
