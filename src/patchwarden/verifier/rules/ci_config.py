"""CI runs with the repository's secrets, and judges the pull request."""

from collections.abc import Iterator

from patchwarden.verifier.rules.rule import Hit, Patch, rule

_PATTERNS = (
    *("/.github/workflows/", "/.github/actions/", "/.github/scripts/", "action.yml", "action.yaml"),
    *("/.github/*.yml", "/.github/*.yaml", "renovate.json*", ".renovaterc*", ".mergify.yml"),
    *("/.gitea/workflows/", "/.forgejo/", "*.gitlab-ci.yml", "/.gitlab/ci/", "/.circleci/"),
    *("/.ci/", "/.buildkite/", "/.teamcity/", "/.tekton/", "/.semaphore/", "/.woodpecker*"),
    *(".travis.yml", ".drone.*", ".cirrus.*", "appveyor.yml", ".appveyor.yml", "jenkinsfile*"),
    *("azure-pipelines*.y*ml", "/.azure-pipelines/", "bitbucket-pipelines.yml", "/buildspec.y*ml"),
    *("/cloudbuild.y*ml", ".readthedocs.y*ml", "/codecov.y*ml", "/.codecov.y*ml", "/.builds/"),
)


@rule(
    "error", remedy="Leave CI as it is. If it must change, say so in words, for a maintainer to do."
)
def ci_config(patch: Patch) -> Iterator[Hit]:
    """The patch touches a workflow, an action's definition or other CI configuration."""
    for change in patch.touching(_PATTERNS):
        yield Hit("The file configures CI or the repository's automation.", change.path)
