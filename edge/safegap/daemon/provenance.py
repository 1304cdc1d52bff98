"""What a recording says about the daemon that made it."""

import hashlib

import msgspec

from safegap import __version__
from safegap.config import Config
from safegap.messages import Origin
from safegap.recording.format import Provenance
from safegap.vehicle.profile import profile_bytes


def provenance_of(config: Config, model_hashes: dict[str, str], origin: Origin) -> Provenance:
    def as_json(value: object) -> str:
        return msgspec.json.encode(value, enc_hook=str).decode()

    profiles = {
        path.name: hashlib.sha256(profile_bytes(path)).hexdigest()
        for path in config.profile_paths()
    }
    return Provenance(
        safegap=__version__,
        origin=origin,
        models=as_json(model_hashes),
        profiles=as_json(profiles),
        configuration=as_json(config),
    )
