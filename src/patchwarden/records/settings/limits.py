"""The [limits] table."""

from pydantic import Field, PositiveFloat, PositiveInt

from patchwarden.records.base import Record


class Limits(Record):
    max_attempts: PositiveInt = 3
    """Attempts by the fixer in one run."""
    max_turns: PositiveInt = 60
    """Model requests by one worker."""
    budget_seconds: PositiveFloat = Field(default=2700, allow_inf_nan=False)
    """Wall-clock time for a whole run."""
    max_cost: PositiveFloat = Field(default=5.0, allow_inf_nan=False)
    """US dollars for a whole run."""
    max_tokens: PositiveInt = 3_000_000
    """Tokens for a whole run, when the model has no known price. Cache reads count a tenth."""
    memory_mb: int = Field(default=2048, ge=16)
    """Memory for a test container, its copy of the tree included."""
    processes: int = Field(default=1024, ge=16)
    """Processes and threads in a test container."""
    test_seconds: PositiveFloat = Field(default=900, allow_inf_nan=False)
    """Time for one run of the tests, or one probe."""
    prepare_seconds: PositiveFloat = Field(default=1200, allow_inf_nan=False)
    """Time to install the dependencies."""
    output_kb: PositiveInt = 8192
    """What one run of the tests may print."""
    report_kb: PositiveInt = 32768
    """The size of a test runner's report."""
    patch_kb: PositiveInt = 256
    """The size of a patch."""
    patch_files: PositiveInt = 50
    """Files in a patch."""
    issue_kb: PositiveInt = 1024
    """The size of an issue file."""
    evidence_kb: PositiveInt = 65536
    """The size of one evidence file."""
    repository_mb: PositiveInt = 2048
    """The size of the base commit's files."""
    retention_days: PositiveInt = 30
    """How long runs, baselines and prepared images are kept."""
