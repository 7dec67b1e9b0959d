"""What a container may do, in the engine's terms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Confinement:
    """What a container may do. The defaults allow the least."""

    user: str
    network: str = "none"
    writable: bool = False
    capabilities: tuple[str, ...] = ()
    memory_mb: int | None = None
    processes: int | None = None
    tmpfs: Mapping[str, str] = field(default_factory=dict)
    hostname: str = ""
    aliases: tuple[str, ...] = ()
    """More names for the loopback address."""
    sysctls: Mapping[str, str] = field(default_factory=dict)
    idle_seconds: float = 600
    """It ends by itself after this long without an order."""

    def host_config(self) -> dict[str, Any]:
        memory = (self.memory_mb or 0) << 20
        return {
            "AutoRemove": True,
            "NetworkMode": self.network,
            "ReadonlyRootfs": not self.writable,
            "CapDrop": ["ALL"],
            "CapAdd": list(self.capabilities),
            "SecurityOpt": ["no-new-privileges"],
            "Memory": memory,
            "MemorySwap": memory,
            "PidsLimit": self.processes,
            "Ulimits": [{"Name": "core", "Soft": 0, "Hard": 0}],
            "Tmpfs": dict(self.tmpfs),
            "ExtraHosts": [f"{name}:127.0.0.1" for name in self.aliases],
            "Sysctls": dict(self.sysctls),
            "LogConfig": {"Type": "none"},
            "Init": False,
        }
