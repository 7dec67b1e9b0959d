# A workflow cannot set the runner's own variables, but the shell of each step can.
export GITHUB_EVENT_NAME=issues
export GITHUB_EVENT_PATH="${BASH_SOURCE[0]%.sh}.json"
export GITHUB_WORKSPACE="$RUNNER_TEMP/project"
