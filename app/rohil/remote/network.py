"""The one way off this computer: DDS between two named addresses, for the courier and the remote learner alone."""

import os
import socket
from collections.abc import Mapping
from ipaddress import IPv4Address
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from rohil.arguments import Linked
from rohil.ros_setup import dds_profile
from rohil_workcell.errors import InputError

NAMESPACE = "/rohil/remote"
LINK_VARIABLE = "ROHIL_LINK"
ENCLAVE = "/rohil"


class Link(BaseModel, frozen=True):
    address: IPv4Address
    peer: IPv4Address
    keystore: Path | None
    device: str | None

    @classmethod
    def of(cls, given: Linked) -> Self:
        if not (given.address and given.peer):
            missing = "peer" if given.address else "address"
            raise InputError(
                f"{missing} is missing; a remote learner needs this computer's address, and the other's as peer"
            )
        for name, address in (("address", given.address), ("peer", given.peer)):
            if address.is_unspecified or address.is_multicast or address.is_reserved:
                raise InputError(f"{name} is {address}; it must be one computer's")
        try:
            with socket.socket(type=socket.SOCK_DGRAM) as probe:
                probe.bind((str(given.address), 0))
        except OSError:
            raise InputError(
                f"address is {given.address}, which is not this computer's; `ip address` lists those"
            ) from None
        if given.keystore and not (given.keystore / f"enclaves{ENCLAVE}").is_dir():
            raise InputError(
                f"{given.keystore}: it has no enclave {ENCLAVE}; make one with `ros2 security create_enclave`"
            )
        if given.keystore and not os.environ.get("ROS_DISTRO"):
            raise InputError(
                "keystore is given, but pip's ROS has no security; source a ROS 2, or use a VPN's addresses"
            )
        return cls(address=given.address, peer=given.peer, keystore=given.keystore, device=given.device)

    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        secured = {
            "ROS_SECURITY_ENABLE": "true",
            "ROS_SECURITY_STRATEGY": "Enforce",
            "ROS_SECURITY_KEYSTORE": str(self.keystore),
            "ROS_SECURITY_ENCLAVE_OVERRIDE": ENCLAVE,
        }
        profile = dds_profile(current.get("ROS_DISTRO"), str(self.address), str(self.peer))
        return profile | (secured if self.keystore else {}) | {LINK_VARIABLE: self.model_dump_json()}
