"""The whole configuration."""

from patchwarden.records.base import Record
from patchwarden.records.settings.agent import AgentSettings
from patchwarden.records.settings.approval import ApprovalSettings
from patchwarden.records.settings.environment import EnvironmentSettings, Service, ServiceCheck
from patchwarden.records.settings.evidence import EvidenceSettings
from patchwarden.records.settings.github import GitHubSettings
from patchwarden.records.settings.layout import Layout
from patchwarden.records.settings.limits import Limits
from patchwarden.records.settings.policy import PolicySettings
from patchwarden.records.settings.proof import Probe, ProofSettings
from patchwarden.records.settings.review import ReviewSettings

CONFIG_PATH = ".github/patchwarden.toml"


class Settings(Record):
    extends: tuple[str, ...] = ()
    """Packs whose settings come first."""
    limits: Limits = Limits()
    agent: AgentSettings = AgentSettings()
    layout: Layout = Layout()
    policy: PolicySettings = PolicySettings()
    proof: ProofSettings = ProofSettings()
    environment: EnvironmentSettings = EnvironmentSettings()
    evidence: EvidenceSettings = EvidenceSettings()
    github: GitHubSettings = GitHubSettings()
    approval: ApprovalSettings = ApprovalSettings()
    review: ReviewSettings = ReviewSettings()
    probe: tuple[Probe, ...] = ()
    service: tuple[Service, ...] = ()
    service_check: tuple[ServiceCheck, ...] = ()
