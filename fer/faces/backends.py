"""The backends by name."""

from functools import cache

from fer.faces.backend import Backend
from fer.faces.settings import BackendName


@cache
def load_backend(name: BackendName) -> Backend:
    """One per process, for one thread. It keeps nothing from one call to the next."""
    if name == "fan":
        from fer.faces.fan import Fan  # brings torch, which `facemesh` workers do without

        return Fan()
    from fer.faces.facemesh import FaceMesh

    return FaceMesh()
